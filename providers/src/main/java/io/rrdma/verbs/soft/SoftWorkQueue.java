package io.rrdma.verbs.soft;

import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class SoftWorkQueue {
  final DeviceCore core;
  final int depth;
  int held;

  /** The pooled memory that goes back when the slots are free. */
  @Nullable QueueMemory loan;

  SoftWorkQueue(DeviceCore core, int depth) {
    this.core = core;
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
    return BitUtil.findNextPositivePowerOfTwo(Math.max(1, entries));
  }
}
