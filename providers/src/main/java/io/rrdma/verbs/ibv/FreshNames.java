package io.rrdma.verbs.ibv;

import io.rrdma.verbs.MemoryRegion;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.Supplier;

/**
 * Keeps the name of a closed region, which is its key and its address, from reaching a later one.
 * Any thread may call.
 *
 * <p>The key is the device's to choose: mlx5 gives the next region of that size the same one, in
 * any domain and any process, and others vary 8 bits of it. To hold a key back takes a region of
 * that size, and so its locked memory. But the address is ours to choose, and the device checks it
 * from the first instant. So keys are held back only on a device that ignores our choice.
 */
final class FreshNames {
  /** The process's, since a stale name may be used on any connection. */
  static final FreshNames ALL = new FreshNames(new SecureRandom().nextLong());

  static final int REMEMBERED_KEYS = 1024;
  static final int MOST_HELD_BACK = 16;

  /** Above a process's usual addresses, and within the 57 bits that the largest hosts use. */
  private static final long LOWEST = 1L << 48;

  private static final long LIMIT = 1L << 56;

  /** The largest page that mlx4 chooses. It goes by the memory's own address, and not by ours. */
  private static final long SMALLEST_STEP = 1L << 31;

  private final SequencedSet<Integer> closedKeys = new LinkedHashSet<>();
  private long next;

  /** A random {@code start} keeps a process apart from its predecessor. */
  FreshNames(long start) {
    next = LOWEST + Math.floorMod(start, LIMIT - LOWEST);
  }

  /**
   * Gives the memory addresses that lie beyond all earlier ones. They keep its offset in any page
   * that a driver may choose for it, or the device would reach other memory.
   */
  synchronized long addressFor(MemorySegment memory) {
    long bytes = memory.byteSize();
    long step = Math.max(2 * Long.highestOneBit(bytes), SMALLEST_STEP);
    long from = LIMIT - next - step < bytes ? LOWEST : next;
    long address = from + ((memory.address() - from) & (step - 1));
    next = address + bytes;
    return address;
  }

  /**
   * Registers until the key is none that was lately closed. The tries are bounded, since each holds
   * locked memory until the last is made.
   */
  <T extends MemoryRegion> T withUnusedKey(Supplier<T> register) {
    List<T> heldBack = new ArrayList<>();
    try {
      T region = register.get();
      while (wasClosed(region.remoteKey()) && heldBack.size() < MOST_HELD_BACK) {
        heldBack.add(region);
        region = register.get();
      }
      return region;
    } finally {
      heldBack.reversed().forEach(MemoryRegion::close);
    }
  }

  /** Comes before the device frees the key. */
  synchronized void onClosing(int key) {
    closedKeys.addLast(key);
    if (closedKeys.size() > REMEMBERED_KEYS) {
      closedKeys.removeFirst();
    }
  }

  private synchronized boolean wasClosed(int key) {
    return closedKeys.contains(key);
  }
}
