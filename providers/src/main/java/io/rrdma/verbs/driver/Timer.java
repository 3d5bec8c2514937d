package io.rrdma.verbs.driver;

/** A reusable alarm, which allocates nothing when it is set. For its driver's thread alone. */
public final class Timer {
  static final int NOT_SET = -1;

  final Runnable action;
  long deadlineNs;
  int position = NOT_SET;
  private final TimerQueue queue;

  Timer(TimerQueue queue, Runnable action) {
    this.queue = queue;
    this.action = action;
  }

  /** Runs the action once, at least {@code delayNs} from now, in place of any earlier setting. */
  public void set(long delayNs) {
    cancel();
    // Deadlines are compared by subtraction, which a delay of centuries would overflow.
    deadlineNs = System.nanoTime() + Math.clamp(delayNs, 1, Long.MAX_VALUE >> 2);
    queue.add(this);
  }

  public void cancel() {
    if (isSet()) {
      queue.remove(this);
    }
  }

  public boolean isSet() {
    return position != NOT_SET;
  }
}
