package io.rrdma.verbs.driver;

import org.jspecify.annotations.Nullable;

/**
 * Foresees which peer a sleeping driver will send to when another thread gives it a task. That
 * thread then wakes both, so that the two wake-ups overlap. A peer is expected once the last two
 * such tasks have gone to it. A wrong guess wakes it for nothing, once. For the driver's thread,
 * unless a method says otherwise.
 */
final class DriverForecast {
  private volatile @Nullable Runnable expected;
  private volatile boolean roused;
  private @Nullable Runnable last;

  /** Another thread has a task for the sleeping driver, and calls this before it wakes it. */
  void onRoused() {
    Runnable bell = expected;
    if (!roused) {
      roused = true;
      if (bell != null) {
        bell.run();
      }
    }
  }

  /** The driver sends to the peer that {@code bell} wakes, or with null goes back to sleep. */
  @SuppressWarnings("ReferenceEquality")
  void onOutcome(@Nullable Runnable bell) {
    if (roused) {
      expected = bell == last ? bell : null;
      last = bell;
      roused = false;
    }
  }
}
