package io.rrdma.verbs.soft;

import org.jspecify.annotations.Nullable;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class WorkQueue {
  final SoftDevice device;
  final int depth;

  int held;

  /** The pooled memory that goes back when the slots are free. */
  @Nullable QueueMemory loan;

  private @Nullable SoftRegion recent;

  WorkQueue(SoftDevice device, int depth) {
    this.device = device;
    this.depth = depth;
  }

  /**
   * The region of a local segment, if it allows the access. A queue always asks for the same domain
   * and rights, and mostly for the same key.
   */
  final @Nullable SoftRegion region(
      SoftDomain domain, int key, long address, int length, int rights) {
    SoftRegion region = recent;
    if (region != null
        && region.hasKey(key)
        && region.covers(address, length)
        && region.isMapped()) {
      return region;
    }
    recent = device.regions.find(domain, key, address, length, rights);
    return recent;
  }

  final void release(int slots) {
    held -= slots;
    if (loan != null) {
      loan.returnIfIdle();
    }
  }

  /** The power of two that holds {@code entries}, so that an index may wrap. */
  static int ringSize(int entries) {
    return entries <= 1 ? 1 : Integer.highestOneBit(entries - 1) << 1;
  }
}
