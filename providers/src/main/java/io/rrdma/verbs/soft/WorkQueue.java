package io.rrdma.verbs.soft;

import org.jspecify.annotations.Nullable;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class WorkQueue {
  final SoftDevice device;
  final int depth;

  int held;

  /** The pooled memory that goes back when the slots are free. */
  @Nullable QueueMemory loan;

  WorkQueue(SoftDevice device, int depth) {
    this.device = device;
    this.depth = depth;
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
