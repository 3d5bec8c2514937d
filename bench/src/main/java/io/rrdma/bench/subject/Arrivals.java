package io.rrdma.bench.subject;

import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * An application thread that starts a call whenever one is due, and sleeps in between. A call is
 * timed from when it was due, so a stall counts for all that it delays.
 */
final class Arrivals<T> {
  private final EchoCalls<T> requests;
  private final EchoCalls<T> replies;
  private final Meter meter;
  private final Semaphore room;
  private final double periodNs;
  private long originNs;
  private double dueAfterNs;

  Arrivals(Job job, Supplier<EchoCalls<T>> connection, Meter meter) {
    this.requests = connection.get();
    this.replies = connection.get();
    this.meter = meter;
    this.room = new Semaphore(job.depth());
    this.periodNs = 1e9 / job.rate();
  }

  void start() {
    // The library's threads start with the first call, and must not inherit the exact timers.
    replies.check(Objects.requireNonNull(requests.request(0).block()), 0);
    Thread.ofPlatform()
        .daemon()
        .name("arrivals")
        .uncaughtExceptionHandler((_, failure) -> meter.fail(failure))
        .start(
            () -> {
              ThisThread.wakeOnTime();
              for (long number = 1; meter.running(); number++) {
                call(number, awaitDue(number));
              }
            });
  }

  private long awaitDue(long number) {
    if (originNs != meter.scheduleStartNs()) {
      originNs = meter.scheduleStartNs();
      dueAfterNs = 0;
    }
    dueAfterNs =
        meter.pausesAt(number) ? dueAfterNs + periodNs : (double) (System.nanoTime() - originNs);
    long dueNs = originNs + (long) dueAfterNs;
    for (long leftNs; (leftNs = dueNs - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(leftNs);
    }
    return dueNs;
  }

  private void call(long number, long dueNs) {
    room.acquireUninterruptibly();
    requests.request(number).subscribe(reply -> onReply(reply, number, dueNs), meter::fail);
  }

  /** A reply that is there before its subscriber arrives on the calling thread, hence the lock. */
  private synchronized void onReply(T reply, long number, long dueNs) {
    replies.check(reply, number);
    if (dueNs - meter.scheduleStartNs() >= 0) {
      meter.countSince(dueNs);
    }
    room.release();
  }
}
