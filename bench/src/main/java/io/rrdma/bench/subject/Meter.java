package io.rrdma.bench.subject;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SingleWriterRecorder;

/**
 * Counts what one working thread finishes, for another thread to sample. The working thread does
 * the same during warm-up and measurement, so no branch is new to the compiler when it counts.
 */
public final class Meter {
  private static final long LONGEST_NS = TimeUnit.HOURS.toNanos(1);

  private final SingleWriterRecorder times = new SingleWriterRecorder(LONGEST_NS, 3);
  private final AtomicLong operations = new AtomicLong();
  private final CompletableFuture<Boolean> end = new CompletableFuture<>();
  private volatile boolean running = true;
  private volatile boolean rehearsing;
  private volatile long scheduleStartNs = System.nanoTime();

  public boolean running() {
    return running;
  }

  /**
   * Whether a workload that pauses should skip most pauses. At a thousand calls a second the
   * compilers would rest long before the code is hot.
   */
  boolean rehearsing() {
    return rehearsing;
  }

  public void rehearse(boolean on) {
    rehearsing = on;
  }

  public void count() {
    operations.setOpaque(operations.getPlain() + 1);
  }

  /** Counts an operation that began at {@code startNs} and ends now. */
  public void countSince(long startNs) {
    times.recordValue(Math.min(System.nanoTime() - startNs, LONGEST_NS));
    count();
  }

  /** Counts operations that are too short to time singly, by their mean. */
  public void countBatchSince(long startNs, int count) {
    times.recordValue(Math.min((System.nanoTime() - startNs + count / 2) / count, LONGEST_NS));
    operations.setOpaque(operations.getPlain() + count);
  }

  public long operations() {
    return operations.get();
  }

  /** The times since the last call. */
  public Histogram takeTimes() {
    return times.getIntervalHistogram();
  }

  /** Forgives a fixed load the requests that fell due while its process was cold or stopped. */
  public void restartSchedule() {
    scheduleStartNs = System.nanoTime();
  }

  long scheduleStartNs() {
    return scheduleStartNs;
  }

  public void stop() {
    end.complete(true);
    running = false;
  }

  /** Stops with a failure, unless it has stopped already. */
  public void fail(Throwable failure) {
    end.completeExceptionally(failure);
    running = false;
  }

  /** Waits until the meter stops, and throws its failure if it has one. */
  public void awaitStop() {
    end.join();
  }
}
