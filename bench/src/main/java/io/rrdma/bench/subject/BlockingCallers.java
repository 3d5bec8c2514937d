package io.rrdma.bench.subject;

import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Application threads, each of which makes one call after another with {@code block()}. */
final class BlockingCallers {
  private static final int MOST_PLATFORM_THREADS = 64;
  private static final long PAUSE_NS = 1_000_000;

  private BlockingCallers() {}

  /** Starts as many as the job's depth. They end when the meter stops. */
  static <T> void start(Job job, Supplier<EchoCalls<T>> connection, Meter meter) {
    Thread.Builder threads =
        job.depth() > MOST_PLATFORM_THREADS ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    threads.name("caller-", 0).uncaughtExceptionHandler((_, failure) -> meter.fail(failure));
    for (int i = 0; i < job.depth(); i++) {
      int first = i;
      EchoCalls<T> calls = connection.get();
      threads.start(
          () -> {
            // No two threads share a number, so a reply that reaches the wrong one is noticed.
            for (long number = first; meter.running(); number += job.depth()) {
              call(job, calls, number, meter);
            }
          });
    }
  }

  private static <T> void call(Job job, EchoCalls<T> calls, long number, Meter meter) {
    long startNs = System.nanoTime();
    calls.check(Objects.requireNonNull(calls.request(number).block()), number);
    if (job.depth() == 1) {
      meter.countSince(startNs);
    } else {
      meter.countSharedSince(startNs);
    }
    if (job.workload() == Workload.PAUSED && meter.pausesAt(number)) {
      LockSupport.parkNanos(PAUSE_NS);
    }
  }
}
