package io.rrdma.verbs.soft;

import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** A queue whose requests hold their slots until their completions are polled. */
abstract class SoftWorkQueue {
  final DeviceCore core;
  final int depth;
  int held;

  /** The pooled memory that goes back when the slots are free. */
  @Nullable QueueMemory loan;

  private final String name;

  SoftWorkQueue(DeviceCore core, String name, int depth) {
    this.name = name;
    this.core = core;
    this.depth = depth;
  }

  /** Takes a slot for a request, of which {@code position} came before it in its chain. */
  final void hold(int position) {
    if (held == depth) {
      String problem =
          "All " + depth + " slots of the " + name + " are held: poll completions first";
      throw new PostException(Reason.QUEUE_FULL, problem, position);
    } else if (loan != null) {
      loan.borrow(position);
    }
    held++;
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
