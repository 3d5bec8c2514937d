package io.rrdma.bench.harness;

import com.sun.management.ThreadMXBean;
import io.rrdma.bench.subject.Meter;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * What one process did during one stretch of time.
 *
 * @param allocatedBytes by every thread but the one that samples
 * @param compilingMs the CPU time of the JIT compilers
 * @param times null if the process timed nothing
 */
public record Interval(
    long ns, long operations, long allocatedBytes, long compilingMs, @Nullable Times times) {
  private static final int STALL_MS = 10_000;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** The distribution of the operations' times. */
  public record Times(
      long minNs,
      long p50Ns,
      long p90Ns,
      long p99Ns,
      long p999Ns,
      long p9999Ns,
      long maxNs,
      double meanNs,
      double deviationNs) {
    static Times of(Histogram times) {
      return new Times(
          times.getMinValue(),
          times.getValueAtPercentile(50),
          times.getValueAtPercentile(90),
          times.getValueAtPercentile(99),
          times.getValueAtPercentile(99.9),
          times.getValueAtPercentile(99.99),
          times.getMaxValue(),
          times.getMean(),
          times.getStdDeviation());
    }
  }

  /**
   * Watches the meter for that long, and on until it has counted {@code atLeast} or has stalled.
   */
  static Interval watch(Meter meter, CompilerTime compilers, Duration length, long atLeast)
      throws InterruptedException, IOException {
    long compilingNs = compilers.ns();
    meter.takeTimes();
    long allocated = allocatedByOthers();
    long operations = meter.operations();
    long startNs = System.nanoTime();
    Thread.sleep(length);
    long seen = -1;
    for (int stalledMs = 0;
        meter.operations() - operations < atLeast && stalledMs < STALL_MS;
        stalledMs++) {
      if (seen != meter.operations()) {
        seen = meter.operations();
        stalledMs = 0;
      }
      Thread.sleep(1);
    }
    long ns = System.nanoTime() - startNs;
    operations = meter.operations() - operations;
    allocated = allocatedByOthers() - allocated;
    Histogram times = meter.takeTimes();
    return new Interval(
        ns,
        operations,
        Math.max(0, allocated),
        (compilers.ns() - compilingNs) / 1_000_000,
        times.getTotalCount() == 0 ? null : Times.of(times));
  }

  private static long allocatedByOthers() {
    return THREADS.getTotalThreadAllocatedBytes() - THREADS.getCurrentThreadAllocatedBytes();
  }
}
