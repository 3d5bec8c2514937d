package io.rrdma.verbs.soft;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class WorkQueue {
  final SoftDevice device;
  final int depth;

  /** Names this queue in a completion. */
  final int handle;

  int held;

  WorkQueue(SoftDevice device, int depth) {
    this.device = device;
    this.depth = depth;
    handle = device.workQueues.freeNumber();
  }

  /** The power of two that holds {@code entries}, so that an index may wrap. */
  static int ringSize(int entries) {
    return entries <= 1 ? 1 : Integer.highestOneBit(entries - 1) << 1;
  }
}
