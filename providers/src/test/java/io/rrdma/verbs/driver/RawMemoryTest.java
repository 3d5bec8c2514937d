package io.rrdma.verbs.driver;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class RawMemoryTest {
  @Test
  void onlyItsOwnMemoryCountsAsLasting() {
    assertTrue(RawMemory.isLasting(RawMemory.allocate(64).asSlice(8, 8)));
    try (Arena arena = Arena.ofShared()) {
      assertFalse(RawMemory.isLasting(arena.allocate(64)));
    }
  }
}
