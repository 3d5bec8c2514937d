package io.rrdma.transport.flow;

import java.util.concurrent.atomic.AtomicLong;

/** Caps the heap that arriving large messages take, over all of a transport's loops. */
public final class ReassemblyLimit {
  private final long maxBytes;
  private final AtomicLong usedBytes = new AtomicLong();

  public ReassemblyLimit(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  public long maxBytes() {
    return maxBytes;
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  boolean tryTake(int bytes) {
    long used;
    do {
      used = usedBytes.get();
      if (bytes > maxBytes - used) {
        return false;
      }
    } while (!usedBytes.compareAndSet(used, used + bytes));
    return true;
  }

  void release(int bytes) {
    usedBytes.addAndGet(-bytes);
  }
}
