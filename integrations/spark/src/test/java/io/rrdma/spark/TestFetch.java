package io.rrdma.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.spark.fetch.ShuffleFetcher;
import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.testing.Await;
import java.io.InputStream;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFileManager;

/** A fetch from the test cluster's server, which keeps its buffers as Spark's reader does. */
final class TestFetch implements BlockFetchingListener {
  private final Map<String, CompletableFuture<ManagedBuffer>> results = new ConcurrentHashMap<>();

  TestFetch(ShuffleNode client, Collection<String> names) {
    this(client.fetcher(), names, null);
  }

  TestFetch(ShuffleFetcher fetcher, Collection<String> names, DownloadFileManager downloads) {
    names.forEach(name -> results.put(name, new CompletableFuture<>()));
    fetcher.fetch("127.0.0.1", TestCluster.SERVER, names.toArray(String[]::new), this, downloads);
  }

  static void check(ShuffleNode client, Map<String, byte[]> blocks) throws Exception {
    new TestFetch(client, blocks.keySet()).expect(blocks);
  }

  ManagedBuffer buffer(String name) throws Exception {
    return results.get(name).get(Await.PATIENCE.toSeconds(), SECONDS);
  }

  /** Compares the blocks, and releases them. */
  void expect(Map<String, byte[]> blocks) throws Exception {
    for (Map.Entry<String, byte[]> block : blocks.entrySet()) {
      ManagedBuffer buffer = buffer(block.getKey());
      assertEquals(block.getValue().length, buffer.size(), block.getKey());
      try (InputStream in = buffer.createInputStream()) {
        assertArrayEquals(block.getValue(), in.readAllBytes(), block.getKey());
      }
      buffer.release();
    }
  }

  Throwable failure(String name, String text) {
    Throwable cause = assertThrows(ExecutionException.class, () -> buffer(name)).getCause();
    assertTrue(cause.getMessage().contains(text), cause::toString);
    return cause;
  }

  @Override
  public void onBlockFetchSuccess(String name, ManagedBuffer buffer) {
    results.get(name).complete(buffer.retain());
  }

  @Override
  public void onBlockFetchFailure(String name, Throwable cause) {
    results.get(name).completeExceptionally(cause);
  }
}
