package io.rrdma.transport.link;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;

/** The send buffers that connections take on top of their own one. */
public final class SendPool {
  /**
   * One buffer, with what a work request needs to name it.
   *
   * @param wideIndex its place among its {@link WideBuffers}, or -1 if it is not one of those
   */
  public record Buffer(UnsafeBuffer bytes, long address, int key, int wideIndex) {}

  final int bufferBytes;
  private final Runnable grow;
  private final List<Slab> slabs = new ArrayList<>();
  private final Set<Runnable> waiters = new LinkedHashSet<>();
  private Buffer[] free = {};
  private int freeCount;
  private int ownInUse;

  /**
   * Makes an empty pool.
   *
   * @param grow is run when the pool is empty, to {@link #add} a slab later
   */
  public SendPool(int bufferBytes, Runnable grow) {
    this.bufferBytes = bufferBytes;
    this.grow = grow;
  }

  public void add(Slab slab) {
    int count = slab.bytes.capacity() / bufferBytes;
    slabs.add(slab);
    free = Arrays.copyOf(free, free.length + count);
    for (int i = 0; i < count; i++) {
      release(slab.buffer(i * bufferBytes, bufferBytes));
    }
  }

  /** Takes the free buffer that was used last, and so is in the cache. */
  public Buffer take() {
    return free[--freeCount];
  }

  public void release(Buffer buffer) {
    free[freeCount++] = buffer;
    if (!waiters.isEmpty()) {
      waiters.forEach(Runnable::run);
      waiters.clear();
    }
  }

  /** Gives up every slab, if no buffer of one is taken. */
  public List<Slab> shrink() {
    if (freeCount < free.length) {
      return List.of();
    }
    List<Slab> all = List.copyOf(slabs);
    slabs.clear();
    free = new Buffer[0];
    freeCount = 0;
    return all;
  }

  /** How many buffers its slabs have. */
  public int capacity() {
    return free.length;
  }

  public int size() {
    return free.length + ownInUse;
  }

  public int inUse() {
    return size() - freeCount;
  }

  public List<Slab> slabs() {
    return slabs;
  }

  boolean hasFree() {
    return freeCount > 0;
  }

  void grow() {
    grow.run();
  }

  /** Whether a buffer is free. If not, runs {@code waiter} once one is, which must not take it. */
  boolean hasFreeOrTells(Runnable waiter) {
    if (freeCount == 0) {
      grow.run();
      waiters.add(waiter);
    }
    return freeCount > 0;
  }

  void forget(Runnable waiter) {
    waiters.remove(waiter);
  }

  /** Counts connections' own buffers while they are in use. */
  void countOwn(int change) {
    ownInUse += change;
  }
}
