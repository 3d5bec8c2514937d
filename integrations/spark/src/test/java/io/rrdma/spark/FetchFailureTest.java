package io.rrdma.spark;

import static io.rrdma.spark.TestBlocks.name;
import static io.rrdma.spark.TestCluster.IWARP;
import static io.rrdma.spark.TestCluster.SERVER;
import static io.rrdma.spark.TestCluster.await;
import static io.rrdma.spark.wire.Figure.BUFFER_BYTES;
import static io.rrdma.spark.wire.Figure.BYTES_READ;
import static io.rrdma.spark.wire.Figure.RETRIES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.Wiretap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.ExecutorDeadException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FetchFailureTest {
  private static final String ENGINES = "io.rrdma.testing.TestEngine#all";
  private static final String RETRIES_3 = "spark.shuffle.io.maxRetries=3";
  private static final String FIRST = name(0, 0);
  private static final int MIB = 1 << 20;

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource(ENGINES)
  void aMissingOrShortFileFailsItsBlockAloneAndAtOnce(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      cluster.server();
      Map<String, byte[]> sound = cluster.blocks.write(0, 100);
      cluster.blocks.write(1, 100, MIB);
      Files.delete(cluster.blocks.file(1));
      cluster.blocks.write(2, 100, MIB);
      Files.write(cluster.blocks.file(2), new byte[50]);
      ShuffleNode client = cluster.client(RETRIES_3);
      TestFetch fetch =
          new TestFetch(
              client, List.of(name(9, 0), name(1, 0), name(1, 1), name(2, 0), name(2, 1), FIRST));
      fetch.failure(name(9, 0), "9.index");
      fetch.failure(name(1, 0), "1.data");
      fetch.failure(name(1, 1), "1.data");
      fetch.failure(name(2, 0), "ends before the block");
      fetch.failure(name(2, 1), "ends before the block");
      fetch.expect(sound);
      assertEquals(0, client.figures().get(RETRIES));
    }
  }

  @Test
  void onlyShuffleBlocksCanBeAskedFor() {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      new TestFetch(cluster.client(), List.of("rdd_1_2")).failure("rdd_1_2", "no shuffle block");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"maxMappedBytes=0", "maxMappedBytes=1g"})
  void aFileThatIsReplacedInMidFetchIsNeverMixedWithTheOld(String budget) throws Exception {
    try (TestCluster cluster = new TestCluster(TestEngine.parse("shm"), directory)) {
      cluster.blocks.write(0, 9 * MIB);
      AtomicInteger asks = new AtomicInteger();
      CompletableFuture<Map<String, byte[]>> replacement = new CompletableFuture<>();
      cluster.server(
          block -> {
            if (asks.incrementAndGet() == 2) {
              replacement.complete(cluster.blocks.write(0, 9 * MIB));
            }
            return cluster.blocks.find(block);
          },
          budget);
      ShuffleNode client = cluster.client(RETRIES_3);
      new TestFetch(client, List.of(FIRST)).expect(replacement.get());
      assertEquals(1, client.figures().get(RETRIES));
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void aShuffleThatIsRemovedInMidFetchFailsIt(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      ShuffleNode server = cluster.server();
      cluster.blocks.write(0, 17 * MIB);
      TestDownloads downloads = new TestDownloads(directory);
      downloads.hook =
          (_, _) -> {
            server.drop(TestBlocks.SHUFFLE);
            Files.deleteIfExists(cluster.blocks.file(0));
          };
      new TestFetch(cluster.client().fetcher(), List.of(FIRST), downloads).failure(FIRST, "0.data");
      assertFalse(Files.exists(downloads.files.getFirst()));
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void anExecutorThatTheDriverHasLostIsNotRetriedFurther(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      ShuffleNode server = cluster.server();
      cluster.blocks.write(0, 17 * MIB);
      TestDownloads downloads = new TestDownloads(directory);
      downloads.hook =
          (_, _) -> {
            cluster.addresses.remove(SERVER);
            server.close();
          };
      ShuffleNode client = cluster.client(RETRIES_3);
      TestFetch fetch = new TestFetch(client.fetcher(), List.of(FIRST), downloads);
      assertInstanceOf(ExecutorDeadException.class, fetch.failure(FIRST, "no executor 1"));
      assertEquals(1, client.figures().get(RETRIES));
    }
  }

  @Test
  void anExecutorThatDoesNotListenIsRetriedAsSparkSays() {
    try (TestCluster cluster = new TestCluster(TestEngine.parse("shm"), directory)) {
      cluster.server().close();
      ShuffleNode client = cluster.client(RETRIES_3);
      new TestFetch(client, List.of(FIRST)).failure(FIRST, "No connection to executor 1");
      assertEquals(3, client.figures().get(RETRIES));
    }
  }

  @Test
  void aConnectionThatIsCutIsMadeAgain() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.server();
      try (Wiretap tap = new Wiretap(cluster.serverPort())) {
        String direct = cluster.addresses.put(SERVER, tap.address());
        Map<String, byte[]> blocks = cluster.blocks.write(0, 17 * MIB);
        TestDownloads downloads = new TestDownloads(directory);
        downloads.hook =
            (_, _) -> {
              cluster.addresses.put(SERVER, direct);
              tap.cut();
            };
        ShuffleNode client = cluster.client(RETRIES_3);
        new TestFetch(client.fetcher(), blocks.keySet(), downloads).expect(blocks);
        assertEquals(1, client.figures().get(RETRIES));
      }
    }
  }

  @Test
  void aServerWhoseDiskHangsTimesOut() throws Exception {
    CompletableFuture<Void> disk = new CompletableFuture<>();
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.blocks.write(0, MIB);
      cluster.server(
          block -> {
            disk.join();
            return cluster.blocks.find(block);
          });
      ShuffleNode client =
          cluster.client(
              "spark.network.timeout=1s",
              "transport.heartbeatTimeout=1min",
              "transport.connectTimeout=1min");
      new TestFetch(client, List.of(FIRST)).failure(FIRST, "No answer for 1000 ms");
      disk.complete(null);
    }
  }

  @Test
  void aFullDiskFailsTheDownload() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.server();
      cluster.blocks.write(0, 17 * MIB);
      TestDownloads downloads = new TestDownloads(directory);
      downloads.hook =
          (_, _) -> {
            throw new IOException("No space left");
          };
      new TestFetch(cluster.client().fetcher(), List.of(FIRST), downloads).failure(FIRST, "space");
    }
  }

  @Test
  void aDownloadStopsWhenItsTaskIsOver() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.server();
      cluster.blocks.write(0, 17 * MIB);
      TestDownloads downloads = new TestDownloads(directory);
      downloads.hook = (_, _) -> downloads.taskIsOver = true;
      ShuffleNode client = cluster.client();
      var _ = new TestFetch(client.fetcher(), List.of(FIRST), downloads);
      Await.until(
          "the file is gone",
          () -> downloads.taskIsOver && !Files.exists(downloads.files.getFirst()));
      await(client, BUFFER_BYTES, 0);
      assertTrue(client.figures().get(BYTES_READ) <= 16 * MIB);
    }
  }

  @Test
  void aFetchAfterTheStopFails() {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.server();
      ShuffleNode client = cluster.client();
      client.close();
      new TestFetch(client, List.of(FIRST)).failure(FIRST, "closed");
    }
  }
}
