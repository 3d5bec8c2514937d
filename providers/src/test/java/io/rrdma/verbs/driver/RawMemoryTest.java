package io.rrdma.verbs.driver;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RawMemoryTest {
  @Test
  void aCopyOfAnyShortLengthChangesItsRangeAndNoOtherByte() {
    byte[] bytes = new byte[200];
    new SplittableRandom(1).nextBytes(bytes);
    MemorySegment from = RawMemory.allocate(bytes.length).copyFrom(MemorySegment.ofArray(bytes));
    MemorySegment to = RawMemory.allocate(bytes.length);
    for (int length = 0; length <= 160; length++) {
      byte[] expected = new byte[bytes.length];
      System.arraycopy(bytes, 3, expected, 13, length);
      RawMemory.copy(from.address() + 3, to.fill((byte) 0).address() + 13, length);
      assertArrayEquals(expected, to.toArray(JAVA_BYTE), length + " bytes");
    }
    assertArrayEquals(bytes, from.toArray(JAVA_BYTE));
  }

  @Test
  void onlyItsOwnMemoryCountsAsLasting() {
    assertTrue(RawMemory.isLasting(RawMemory.allocate(64).asSlice(8, 8)));
    try (Arena arena = Arena.ofShared()) {
      assertFalse(RawMemory.isLasting(arena.allocate(64)));
    }
  }
}
