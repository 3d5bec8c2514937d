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
    // Deadlines are compared by subtraction, which a delay of centuries would overflow.
    setAt(System.nanoTime() + Math.clamp(delayNs, 1, Long.MAX_VALUE >> 2));
  }

  /** Like {@link #set}, for a time of {@link System#nanoTime} that is within a century. */
  public void setAt(long timeNs) {
    cancel();
    deadlineNs = timeNs;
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
