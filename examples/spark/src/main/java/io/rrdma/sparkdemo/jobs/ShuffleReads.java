package io.rrdma.sparkdemo.jobs;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.FetchFailed;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.scheduler.LiveListenerBus;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Sums Spark's own metrics of shuffle reads, from the events that its UI is made of. */
public final class ShuffleReads extends SparkListener {
  /** What all tasks did. Only a stage that writes a shuffle counts as repeated. */
  public record Totals(
      long remoteBytes,
      long remoteBytesToDisk,
      long remoteBlocks,
      long fetchWaitMs,
      long fetchFailures,
      long failedTasks,
      long repeatedMapStages) {}

  private final LiveListenerBus bus;
  private long remoteBytes;
  private long remoteBytesToDisk;
  private long remoteBlocks;
  private long fetchWaitMs;
  private long fetchFailures;
  private long failedTasks;
  private long repeatedMapStages;

  private ShuffleReads(LiveListenerBus bus) {
    this.bus = bus;
  }

  public static ShuffleReads of(JavaSparkContext spark) {
    ShuffleReads reads = new ShuffleReads(spark.sc().listenerBus());
    spark.sc().addSparkListener(reads);
    return reads;
  }

  /** The totals since the last call, once the events so far have arrived. */
  public Totals take() throws TimeoutException {
    bus.waitUntilEmpty(TimeUnit.MINUTES.toMillis(1));
    synchronized (this) {
      Totals totals =
          new Totals(
              remoteBytes,
              remoteBytesToDisk,
              remoteBlocks,
              fetchWaitMs,
              fetchFailures,
              failedTasks,
              repeatedMapStages);
      remoteBytes = remoteBytesToDisk = remoteBlocks = fetchWaitMs = 0;
      fetchFailures = failedTasks = repeatedMapStages = 0;
      return totals;
    }
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd task) {
    fetchFailures += task.reason() instanceof FetchFailed ? 1 : 0;
    failedTasks += task.taskInfo().successful() ? 0 : 1;
    if (task.taskMetrics() != null) {
      ShuffleReadMetrics read = task.taskMetrics().shuffleReadMetrics();
      remoteBytes += read.remoteBytesRead();
      remoteBytesToDisk += read.remoteBytesReadToDisk();
      remoteBlocks += read.remoteBlocksFetched();
      fetchWaitMs += read.fetchWaitTime();
    }
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted stage) {
    if (stage.stageInfo().attemptNumber() > 0 && stage.stageInfo().shuffleDepId().isDefined()) {
      repeatedMapStages++;
    }
  }
}
