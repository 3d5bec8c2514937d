package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** The adapter test mode: puts off by a few polls what software would do at once. */
final class AdapterLiberties extends Carrier {
  /** Long enough for most owners to destroy the queue pair first, and so see no flush. */
  static final long FLUSH_DELAY_NS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final int MOST_POLLS = 4;

  private final DeviceScheduler scheduler;
  private final Queue<Runnable> deferred = new ArrayDeque<>();
  private final SplittableRandom random = new SplittableRandom();
  private int pollsLeft;

  AdapterLiberties(DeviceScheduler scheduler) {
    this.scheduler = scheduler;
  }

  void defer(Runnable action) {
    if (deferred.isEmpty()) {
      pollsLeft = 1 + random.nextInt(MOST_POLLS);
    }
    deferred.add(action);
    scheduler.activate(this);
  }

  @Override
  protected int poll() {
    if (deferred.isEmpty()) {
      return 0;
    }
    if (pollsLeft-- <= 0) {
      pollsLeft = random.nextInt(MOST_POLLS);
      for (int due = deferred.size(); due > 0; due--) {
        deferred.remove().run();
      }
    }
    return 1;
  }

  @Override
  protected void onThrown(RdmaException cause) {} // The action that threw has left the queue.

  @Override
  protected boolean leaveToSelector() {
    pollsLeft = 0;
    return deferred.isEmpty();
  }
}
