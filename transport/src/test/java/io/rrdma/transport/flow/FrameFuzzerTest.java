package io.rrdma.transport.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps the fuzzer's rules checked in every build. */
@Tag("host")
class FrameFuzzerTest {
  @Test
  void theFirstSeedIsAValidConversation() {
    assertEquals(3, FrameFuzzer.play(FrameFuzzer.seeds().getFirst()));
  }

  @Test
  void noFlippedBitOrEarlyEndBreaksARule() {
    for (byte[] seed : FrameFuzzer.seeds()) {
      for (int bit = 0; bit < 8 * seed.length; bit++) {
        byte[] flipped = seed.clone();
        flipped[bit / 8] ^= (byte) (1 << (bit % 8));
        FrameFuzzer.play(flipped);
        assertTrue(FrameFuzzer.play(Arrays.copyOf(seed, bit / 8)) <= 3);
      }
    }
  }
}
