package io.rrdma.transport.quota;

import java.lang.ref.Reference;
import java.lang.ref.SoftReference;

/**
 * Keeps the library from taking the last of a heap that the application has nearly filled, since
 * refusing a message or closing a connection needs a little memory too.
 *
 * <p>The reserve is a softly held array, which the JVM frees before it would throw {@code
 * OutOfMemoryError} on any thread. Nothing large is taken on until it is back. Any thread may call.
 */
final class HeapReserve {
  /** G1 allocates only in free regions, so less than a region or two would be of no use. */
  private static final int BYTES =
      (int) Math.max(Math.min(Heap.BYTES / 64, 4 << 20), 2 * Heap.REGION_BYTES);

  /** A failed try costs a full collection, so the next waits this many times as long as it took. */
  private static final int PAUSE_FACTOR = 4;

  private static volatile Reference<byte[]> reserve = new SoftReference<>(null);
  private static volatile long nextTryNs = System.nanoTime();

  private HeapReserve() {}

  /** Whether the reserve is there, or could be put back. If not, the heap is short. */
  static boolean isHeld() {
    return reserve.get() != null || (System.nanoTime() - nextTryNs >= 0 && restore());
  }

  private static synchronized boolean restore() {
    long startNs = System.nanoTime();
    if (reserve.get() == null && startNs - nextTryNs >= 0) {
      try {
        reserve = new SoftReference<>(allocate());
      } catch (OutOfMemoryError full) {
        nextTryNs = System.nanoTime() + PAUSE_FACTOR * (System.nanoTime() - startNs);
      }
    }
    return reserve.get() != null;
  }

  /** Needs room for two, since a reserve with no room beside it would not last. */
  private static byte[] allocate() {
    byte[] beside = new byte[BYTES];
    try {
      return new byte[BYTES];
    } finally {
      Reference.reachabilityFence(beside);
    }
  }
}
