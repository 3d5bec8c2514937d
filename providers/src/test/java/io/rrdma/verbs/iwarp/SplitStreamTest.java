package io.rrdma.verbs.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.iwarp.wire.Frames;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** TCP may cut a stream anywhere, and that must change nothing. */
@Tag("host")
class SplitStreamTest {
  @AutoClose private final Rig rig = new Rig();

  static IntStream seeds() {
    return IntStream.range(0, 12);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyCutGivesTheSameMessages(int seed) {
    byte[] stream = valid(seed);
    List<String> whole = rig.play(stream);
    assertEquals(
        Rig.RECEIVES + 1,
        whole.stream().filter(line -> line.contains("SUCCESS")).count(),
        whole::toString);
    for (int cut = 1; cut < stream.length; cut++) {
      assertEquals(whole, rig.play(stream, cut), "cut at " + cut);
    }
    assertEquals(whole, rig.play(stream, IntStream.range(1, stream.length).toArray()));
    Random random = new Random(seed);
    for (int round = 0; round < 50; round++) {
      assertEquals(whole, rig.play(stream, random.ints(9, 0, stream.length).sorted().toArray()));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyCutOfASpoiledStreamGivesTheSameEnd(int seed) {
    byte[] stream = valid(seed);
    stream[stream.length - 5] ^= 1;
    List<String> whole = rig.play(stream);
    assertTrue(whole.getFirst().startsWith("found BAD_CRC"), whole::toString);
    for (int cut = 1; cut < stream.length; cut += 7) {
      assertEquals(whole, rig.play(stream, cut), "cut at " + cut);
    }
  }

  @Test
  void theLongestFpduIsTakenAcrossReads() {
    byte[] stream = new Frames().send(new byte[0xFFFF - 18]);
    assertTrue(
        rig.play(stream, 1, 30_000, stream.length - 1)
            .getFirst()
            .startsWith("found MESSAGE_TOO_LONG"));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void mutatedStreamsKeepTheFuzzersRules(int seed) {
    Random random = new Random(seed);
    for (int round = 0; round < 100; round++) {
      byte[] stream = Streams.valid(seed, IwarpFuzzer.FIRST_KEY, 0);
      stream[random.nextInt(stream.length)] ^= (byte) (1 << random.nextInt(8));
      IwarpFuzzer.fuzzerTestOneInput(stream);
    }
  }

  private byte[] valid(int seed) {
    return Streams.valid(seed, rig.memory.granted.remoteKey(), rig.memory.granted.address());
  }
}
