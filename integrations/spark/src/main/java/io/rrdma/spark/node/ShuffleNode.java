package io.rrdma.spark.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.rrdma.cm.Address;
import io.rrdma.spark.fetch.ReadBuffers;
import io.rrdma.spark.fetch.ShuffleFetcher;
import io.rrdma.spark.serve.ShuffleFiles;
import io.rrdma.spark.serve.ShuffleServer;
import io.rrdma.spark.wire.Figures;
import io.rrdma.spark.wire.Membership;
import io.rrdma.spark.wire.ReadPause;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.Iterator;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** An executor's two ends, on one transport. Any thread may call. */
public final class ShuffleNode implements AutoCloseable {
  private final ShuffleSettings settings;
  private final ShuffleCommons commons;
  private final ThreadPoolExecutor workers;
  private final ScheduledExecutorService sweeper;
  private final ShuffleFiles files;
  private final ShuffleFetcher fetcher;

  public ShuffleNode(
      ShuffleSettings settings,
      Membership membership,
      ShuffleFiles.Index index,
      ShuffleFetcher.Addresses addresses) {
    this.settings = settings;
    Transport transport = settings.transportBuilder().build();
    ThreadFactory threads = Thread.ofPlatform().name("rrdma-shuffle-", 0).daemon().factory();
    int count = Math.max(4, Runtime.getRuntime().availableProcessors());
    // After the close the caller runs a task, so that a late failure still reaches Spark.
    workers =
        new ThreadPoolExecutor(
            count,
            count,
            60,
            SECONDS,
            new LinkedBlockingQueue<>(),
            threads,
            (task, _) -> task.run());
    workers.allowCoreThreadTimeOut(true);
    commons =
        new ShuffleCommons(
            transport, workers, membership, settings.timeout(), new Figures(), new ReadPause());
    files =
        new ShuffleFiles(
            commons,
            index,
            settings.get(ShuffleSettings.READ_THRESHOLD),
            settings.get(ShuffleSettings.MAX_MAPPED_BYTES));
    ReadBuffers buffers = new ReadBuffers(commons, settings.get(ShuffleSettings.MAX_BUFFER_BYTES));
    fetcher = new ShuffleFetcher(commons, buffers, addresses, settings.network());
    sweeper = Executors.newSingleThreadScheduledExecutor(threads);
    var _ = sweeper.scheduleWithFixedDelay(files::sweep, 1, 1, SECONDS);
    var _ = sweeper.scheduleWithFixedDelay(buffers::sweep, 1, 1, SECONDS);
  }

  /**
   * Starts to serve on {@code bindHost}, and returns the address for those who call it {@code
   * host}.
   */
  public String listen(String executorId, String bindHost, String host) {
    ShuffleServer server = new ShuffleServer(commons, files, executorId);
    for (Iterator<String> addresses = settings.listenAddresses(bindHost).iterator(); ; ) {
      try {
        Address bound = commons.transport().listen(addresses.next(), server).address();
        return bound.scheme().equals("shm")
            ? bound.toString()
            : settings.address(host, bound.port());
      } catch (RdmaException e) {
        if (e.reason() != RdmaException.Reason.ADDRESS_IN_USE || !addresses.hasNext()) {
          throw e;
        }
      }
    }
  }

  public ShuffleFetcher fetcher() {
    return fetcher;
  }

  public Figures figures() {
    return commons.figures();
  }

  /** Unmaps a shuffle's files, each as soon as no peer reads it. */
  public void drop(int shuffleId) {
    files.drop(shuffleId);
  }

  @Override
  public void close() {
    sweeper.shutdown();
    commons.transport().close();
    workers.shutdown();
  }
}
