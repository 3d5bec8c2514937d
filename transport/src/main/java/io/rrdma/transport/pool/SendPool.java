package io.rrdma.transport.pool;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The send buffers that connections take on top of their own one. They go by number, so that using
 * one stores no reference.
 */
public final class SendPool {
  public static final int NONE = -1;

  /** The number of each connection's own buffer, which the pool only counts. */
  public static final int OWN = -2;

  /** One buffer, with what a work request needs to name it. */
  public record Buffer(UnsafeBuffer bytes, long address, int key) {}

  private final int bufferBytes;
  private final Runnable grow;
  private final List<Slab> slabs = new ArrayList<>();
  private final List<Runnable> waiters = new ArrayList<>();
  private Buffer[] buffers = {};
  private int[] free = {};
  private int freeCount;
  private int ownInUse;

  /**
   * Makes an empty pool.
   *
   * @param grow is run when the pool is empty, to {@link #add} a slab at once or later
   */
  public SendPool(int bufferBytes, Runnable grow) {
    this.bufferBytes = bufferBytes;
    this.grow = grow;
  }

  public void add(Slab slab) {
    int first = buffers.length;
    int count = slab.bytes.capacity() / bufferBytes;
    slabs.add(slab);
    buffers = Arrays.copyOf(buffers, first + count);
    free = Arrays.copyOf(free, first + count);
    for (int i = 0; i < count; i++) {
      buffers[first + i] = slab.buffer(i * bufferBytes, bufferBytes);
      release(first + i);
    }
  }

  /** Takes the buffer that was used last, and so is in the cache, or returns {@link #NONE}. */
  public int take() {
    if (freeCount == 0) {
      grow.run();
    }
    return freeCount == 0 ? NONE : free[--freeCount];
  }

  /** Runs {@code waiter} once, when a buffer is free. It must not take one then and there. */
  public void await(Runnable waiter) {
    waiters.add(waiter);
  }

  public void cancel(Runnable waiter) {
    waiters.remove(waiter);
  }

  /** Notes that a connection has taken its own buffer, or with -1 that it is done with it. */
  public void countOwn(int change) {
    ownInUse += change;
  }

  public Buffer get(int number) {
    return buffers[number];
  }

  public void release(int number) {
    free[freeCount++] = number;
    if (!waiters.isEmpty()) {
      for (int i = 0; i < waiters.size(); i++) {
        waiters.get(i).run();
      }
      waiters.clear();
    }
  }

  public int size() {
    return buffers.length + ownInUse;
  }

  public int inUse() {
    return size() - freeCount;
  }

  public List<Slab> slabs() {
    return slabs;
  }
}
