package io.rrdma.transport.flow;

import io.rrdma.transport.quota.Heap;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Keeps a few megabytes of large messages for reuse, so that a stream of them makes no garbage. */
public final class LargeMessagePool {
  private static final long MAX_KEPT_BYTES = Math.min(8 << 20, Heap.BYTES / 32);
  private static final int MAX_KEPT = 128;
  private static final int GRAIN_BYTES = 4096;

  private final List<LargeMessage> kept = new ArrayList<>();
  private int keptBytes;

  public LargeMessagePool() {}

  /** Takes a spare whose capacity is in a range, if there is one. */
  public @Nullable LargeMessage takeSpare(int least, long most) {
    for (int i = kept.size() - 1; i >= 0; i--) {
      int capacity = kept.get(i).bytes.capacity();
      if (capacity >= least && capacity - GRAIN_BYTES <= most) {
        keptBytes -= capacity;
        return kept.remove(i);
      }
    }
    return null;
  }

  /** Returns null if the heap has no room. */
  public @Nullable LargeMessage take(int capacity) {
    LargeMessage spare = takeSpare(capacity, 2L * capacity);
    if (spare != null || Heap.isShort()) {
      return spare;
    }
    try {
      LargeMessage made = new LargeMessage(BitUtil.align(capacity, GRAIN_BYTES));
      return Heap.isShort() ? null : made; // It may have taken the reserve's place.
    } catch (OutOfMemoryError e) {
      return null;
    }
  }

  public void release(LargeMessage message) {
    if (message.onReturn != null) {
      message.onReturn.run();
    } else if (Heap.isShort()) {
      kept.clear();
      keptBytes = 0;
    } else if (message.bytes.capacity() <= MAX_KEPT_BYTES / 2 + GRAIN_BYTES) {
      kept.add(message);
      keptBytes += message.bytes.capacity();
      while (keptBytes > MAX_KEPT_BYTES || kept.size() > MAX_KEPT) {
        keptBytes -= kept.removeFirst().bytes.capacity();
      }
    }
  }
}
