package io.rrdma.transport.pool;

import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Keeps a few megabytes of large messages for reuse, so that a stream of them makes no garbage. */
public final class LargeMessagePool {
  private static final int MAX_KEPT_BYTES = 8 << 20;
  private static final int MAX_KEPT = 128;
  private static final int GRAIN_BYTES = 4096;

  private final List<LargeMessage> kept = new ArrayList<>();
  private int keptBytes;

  public LargeMessagePool() {}

  /** Returns null if the heap has no room. */
  public @Nullable LargeMessage take(int stream, int length) {
    for (int i = kept.size() - 1; i >= 0; i--) {
      int capacity = kept.get(i).bytes.capacity();
      if (capacity >= length && (capacity - GRAIN_BYTES) / 2 <= length) {
        keptBytes -= capacity;
        return kept.remove(i).start(stream, length);
      }
    }
    try {
      return new LargeMessage(BitUtil.align(length, GRAIN_BYTES)).start(stream, length);
    } catch (OutOfMemoryError e) {
      return null;
    }
  }

  public void release(LargeMessage message) {
    if (message.onReturn != null) {
      message.onReturn.run();
    } else if (message.bytes.capacity() <= MAX_KEPT_BYTES / 2 + GRAIN_BYTES) {
      kept.add(message);
      keptBytes += message.bytes.capacity();
      while (keptBytes > MAX_KEPT_BYTES || kept.size() > MAX_KEPT) {
        keptBytes -= kept.removeFirst().bytes.capacity();
      }
    }
  }
}
