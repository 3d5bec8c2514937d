package io.rrdma.verbs.soft;

import org.jspecify.annotations.Nullable;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class WorkQueue {
  final SoftDevice device;
  final int depth;

  /** Names this queue in a completion. */
  int handle;

  int held;

  /** The pooled memory that goes back when the slots are free. */
  @Nullable QueueMemory loan;

  WorkQueue(SoftDevice device, int depth) {
    this.device = device;
    this.depth = depth;
  }

  /** Lets completions find this queue. */
  final void enlist() {
    handle = device.workQueues.freeNumber();
    device.workQueues.put(handle, this);
  }

  final void delist() {
    device.workQueues.remove(handle);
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
