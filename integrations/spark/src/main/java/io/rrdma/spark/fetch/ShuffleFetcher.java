package io.rrdma.spark.fetch;

import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.RetryingBlockTransferor;
import org.apache.spark.network.shuffle.RetryingBlockTransferor.BlockTransferStarter;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/** Fetches blocks from other executors, under Spark's own retries. Any thread may call. */
public final class ShuffleFetcher {
  /** Finds where an executor listens. The result is empty for one that is gone. */
  public interface Addresses {
    CompletionStage<Optional<String>> find(String executorId);
  }

  private final ShuffleCommons commons;
  private final ReadBuffers buffers;
  private final Addresses addresses;
  private final TransportConf conf;
  private final Map<String, ExecutorLink> links = new ConcurrentHashMap<>();

  public ShuffleFetcher(
      ShuffleCommons commons, ReadBuffers buffers, Addresses addresses, TransportConf conf) {
    this.commons = commons;
    this.buffers = buffers;
    this.addresses = addresses;
    this.conf = conf;
  }

  /**
   * Starts to fetch the blocks, and does not wait.
   *
   * @param downloads makes files for the blocks, or is null if Spark wants them in memory
   */
  public void fetch(
      String host,
      String executorId,
      String[] blocks,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager downloads) {
    AtomicBoolean tried = new AtomicBoolean();
    BlockTransferStarter attempt =
        (outstanding, retrying) -> {
          if (tried.getAndSet(true)) {
            commons.figures().add(Figure.RETRIES, 1);
          }
          BlockFetchingListener next = (BlockFetchingListener) retrying;
          List<BlockFetch> fetches = new ArrayList<>(outstanding.length);
          for (String name : outstanding) {
            fetches.add(
                downloads == null
                    ? new MemoryFetch(commons, name, next)
                    : new DiskFetch(commons, name, next, downloads, conf));
          }
          link(host, executorId).add(fetches);
        };
    new RetryingBlockTransferor(conf, attempt, blocks, listener).start();
  }

  private ExecutorLink link(String host, String executorId) {
    ExecutorLink known = links.get(executorId);
    if (known != null) {
      return known;
    }
    ExecutorLink link =
        new ExecutorLink(commons, buffers, executorId, ended -> links.remove(executorId, ended));
    known = links.putIfAbsent(executorId, link);
    if (known != null) {
      return known;
    }
    // Composed, so that a look-up that throws ends the link like one that fails.
    link.open(host, CompletableFuture.completedStage(executorId).thenCompose(addresses::find));
    return link;
  }
}
