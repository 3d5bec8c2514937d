package io.rrdma.spark;

import com.codahale.metrics.MetricSet;
import io.rrdma.spark.fetch.ShuffleFetcher;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.jspecify.annotations.Nullable;

/** What Spark's shuffle reader fetches with. All but the fetch goes to Spark's own client. */
final class RdmaBlockStoreClient extends BlockStoreClient {
  private final ShuffleFetcher fetcher;
  private final BlockStoreClient stock;

  RdmaBlockStoreClient(ShuffleFetcher fetcher, BlockStoreClient stock) {
    this.fetcher = fetcher;
    this.stock = stock;
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String execId,
      String[] blockIds,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager downloads) {
    fetcher.fetch(host, execId, blockIds, listener, downloads);
  }

  @Override
  public Cause diagnoseCorruption(
      String host,
      int port,
      String execId,
      int shuffleId,
      long mapId,
      int reduceId,
      long checksum,
      String algorithm) {
    return stock.diagnoseCorruption(
        host, port, execId, shuffleId, mapId, reduceId, checksum, algorithm);
  }

  @Override
  public void getHostLocalDirs(
      String host, int port, String[] execIds, CompletableFuture<Map<String, String[]>> result) {
    stock.getHostLocalDirs(host, port, execIds, result);
  }

  @Override
  public MetricSet shuffleMetrics() {
    return stock.shuffleMetrics();
  }

  @Override
  public void setAppAttemptId(String appAttemptId) {
    stock.setAppAttemptId(appAttemptId);
  }

  @Override
  public String getAppAttemptId() {
    return stock.getAppAttemptId();
  }

  /** The block manager closes Spark's client, and the shuffle manager closes ours. */
  @Override
  public void close() {}
}
