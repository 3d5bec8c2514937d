package io.rrdma.transport.loop;

import io.rrdma.verbs.driver.Timer;

/** A reusable alarm, which allocates nothing when it is set. For its loop's thread alone. */
public final class LoopTimer {
  private final Timer timer;

  LoopTimer(Timer timer) {
    this.timer = timer;
  }

  /** Runs the action once, at least {@code delayNs} from now, in place of any earlier setting. */
  public void set(long delayNs) {
    timer.set(delayNs);
  }

  /** Like {@link #set}, for a time of {@link System#nanoTime} that is within a century. */
  public void setAt(long timeNs) {
    timer.setAt(timeNs);
  }

  public void cancel() {
    timer.cancel();
  }

  public boolean isSet() {
    return timer.isSet();
  }
}
