package io.rrdma.verbs.ibv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.MemoryRegion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
@SuppressWarnings("restricted")
class FreshNamesTest {
  private final FreshNames names = new FreshNames(12345);
  private final List<Integer> closed = new ArrayList<>();
  private int nextKey;

  @Test
  void addressesNeverOverlapAndKeepTheirPlaceInAPage() {
    long end = 0;
    for (long bytes : new long[] {1, 1, 4096, 70_000, 2 << 20, 2 << 20, 5L << 30, 8}) {
      MemorySegment memory = MemorySegment.ofAddress(0x7f12_3456_789bL).reinterpret(bytes);
      long address = names.addressFor(memory);
      long page = 1L << 31; // A driver may choose one far larger than the range.
      assertTrue(address >= end);
      assertEquals(memory.address() % page, address % page);
      end = address + bytes;
    }
  }

  @Test
  void addressesStartAgainAtTheLowestBeforeTheyWouldPassTheLimit() {
    MemorySegment memory = MemorySegment.ofAddress(1 << 20).reinterpret(100);
    assertEquals((1L << 48) + (1 << 20), new FreshNames(-50).addressFor(memory));
  }

  @Test
  void keysThatWereLatelyClosedAreHeldUntilAnotherComes() {
    IntStream.range(0, 3).forEach(names::onClosing);
    assertEquals(3, names.withUnusedKey(this::register).remoteKey());
    assertEquals(List.of(2, 1, 0), closed);
  }

  @Test
  void theKeysThatAreRememberedAndThoseThatAreHeldAreBounded() {
    IntStream.rangeClosed(0, FreshNames.REMEMBERED_KEYS).forEach(names::onClosing);
    assertEquals(0, names.withUnusedKey(this::register).remoteKey());
    assertEquals(1 + FreshNames.MOST_HELD_BACK, names.withUnusedKey(this::register).remoteKey());
    assertEquals(FreshNames.MOST_HELD_BACK, closed.size());
  }

  @Test
  void aRefusalFreesWhatWasHeld() {
    names.onClosing(0);
    assertThrows(
        IllegalStateException.class,
        () ->
            names.withUnusedKey(
                () -> {
                  if (nextKey > 0) {
                    throw new IllegalStateException("refused");
                  }
                  return register();
                }));
    assertEquals(List.of(0), closed);
  }

  private MemoryRegion register() {
    return new Keyed(MemorySegment.NULL, 0, nextKey++, closed);
  }

  private record Keyed(MemorySegment memory, int localKey, int remoteKey, List<Integer> closed)
      implements MemoryRegion {
    @Override
    public void close() {
      closed.add(remoteKey);
    }
  }
}
