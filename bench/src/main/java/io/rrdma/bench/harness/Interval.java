package io.rrdma.bench.harness;

import com.sun.management.ThreadMXBean;
import io.rrdma.bench.subject.Meter;
import io.rrdma.cli.console.CompilerTime;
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
 * @param bulkBytes what moved beside the operations, or within them if they are long
 * @param times null if the process timed nothing
 */
public record Interval(
    long ns,
    long operations,
    long allocatedBytes,
    long compilingMs,
    long bulkBytes,
    @Nullable Times times) {
  private static final int STALL_MS = 10_000;
  private static final int LOOK_MS = 10;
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
   * Lets the process settle, watches the meter for that long, and on until it has counted {@code
   * atLeast} operations and {@code bulkAtLeast} bytes, or has stalled.
   */
  static Interval watch(
      Meter meter,
      CompilerTime compilers,
      Duration settling,
      Duration length,
      long atLeast,
      long bulkAtLeast)
      throws InterruptedException, IOException {
    long compilingNs = compilers.ns();
    meter.restartSchedule();
    Thread.sleep(settling);
    meter.dropTimes();
    long allocated = allocatedByOthers();
    long operations = meter.operations();
    long bulkBytes = meter.bulkBytes();
    long startNs = System.nanoTime();
    if (atLeast > 0) {
      meter.cue();
    }
    Thread.sleep(length);
    long seen = -1;
    for (int stalledMs = 0; stalledMs < STALL_MS; stalledMs += LOOK_MS) {
      boolean bulkDone = meter.bulkBytes() - bulkBytes >= bulkAtLeast;
      if (bulkDone && meter.operations() - operations >= atLeast) {
        break;
      }
      // What has done its part must not hide a stall of the other.
      long calls = bulkDone ? meter.operations() : 0;
      long progress = bulkDone && bulkAtLeast > 0 ? calls : calls + meter.bulkBytes();
      if (seen != progress) {
        seen = progress;
        stalledMs = 0;
      }
      Thread.sleep(LOOK_MS);
    }
    long ns = System.nanoTime() - startNs;
    operations = meter.operations() - operations;
    bulkBytes = meter.bulkBytes() - bulkBytes;
    allocated = allocatedByOthers() - allocated;
    Histogram times = meter.takeTimes();
    return new Interval(
        ns,
        operations,
        Math.max(0, allocated),
        (compilers.ns() - compilingNs) / 1_000_000,
        bulkBytes,
        times.getTotalCount() == 0 ? null : Times.of(times));
  }

  private static long allocatedByOthers() {
    return THREADS.getTotalThreadAllocatedBytes() - THREADS.getCurrentThreadAllocatedBytes();
  }
}
