package io.rrdma.bench.subject;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.HdrHistogram.SingleWriterRecorder;

/**
 * Counts what a working thread finishes, for another thread to sample. The working thread does the
 * same during warm-up and measurement, so no branch is new to the compiler when it counts.
 */
public final class Meter {
  private static final long LONGEST_NS = TimeUnit.HOURS.toNanos(1);
  private static final int REHEARSED_CALLS = 64;

  private final SingleWriterRecorder times = new SingleWriterRecorder(LONGEST_NS, 3);
  private final Recorder sharedTimes = new Recorder(LONGEST_NS, 3);
  private final AtomicLong bulkBytes = new AtomicLong();
  private final Semaphore cues = new Semaphore(0);
  private final AtomicLong operations = new AtomicLong();
  private final CompletableFuture<Boolean> end = new CompletableFuture<>();
  private volatile boolean running = true;
  private volatile boolean rehearsing;
  private volatile long scheduleStartNs = System.nanoTime();

  public boolean running() {
    return running;
  }

  /**
   * Whether a sparse workload makes its pause at that call. A rehearsal leaves most of them out,
   * since the compilers would otherwise rest long before the code is hot.
   */
  boolean pausesAt(long call) {
    return !rehearsing || call % REHEARSED_CALLS == 0;
  }

  public boolean rehearsing() {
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

  /**
   * As {@link #countSince}, for any number of threads. What began before the process was stopped is
   * not timed.
   */
  void countSharedSince(long startNs) {
    if (startNs - scheduleStartNs >= 0) {
      sharedTimes.recordValue(Math.min(System.nanoTime() - startNs, LONGEST_NS));
    }
    operations.incrementAndGet();
  }

  /** Counts bytes that move beside the operations, or within a long one. */
  public void countBulk(int bytes) {
    bulkBytes.addAndGet(bytes);
  }

  public long bulkBytes() {
    return bulkBytes.get();
  }

  /** Starts one operation of a workload whose operations are too long to be stopped midway. */
  public void cue() {
    cues.release();
  }

  /** Waits for a {@link #cue}, and returns false if the meter has stopped instead. */
  public boolean awaitCue() {
    cues.acquireUninterruptibly();
    return running;
  }

  /** Counts operations that are too short to time singly, by their mean. */
  public void countBatchSince(long startNs, int count) {
    times.recordValue(Math.min((System.nanoTime() - startNs + count / 2) / count, LONGEST_NS));
    operations.setOpaque(operations.getPlain() + count);
  }

  public long operations() {
    return operations.get();
  }

  /**
   * Forgets the times so far. It does nothing afterwards, which would delay the next operations.
   */
  public void dropTimes() {
    sharedTimes.getIntervalHistogram();
    times.getIntervalHistogram();
  }

  /** The times since the last call. */
  public Histogram takeTimes() {
    Histogram all = times.getIntervalHistogram();
    all.add(sharedTimes.getIntervalHistogram());
    return all;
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
    cue();
  }

  /** Stops with a failure, unless it has stopped already. */
  public void fail(Throwable failure) {
    end.completeExceptionally(failure);
    running = false;
    cue();
  }

  /** Waits until the meter stops, and throws its failure if it has one. */
  public void awaitStop() {
    end.join();
  }
}
