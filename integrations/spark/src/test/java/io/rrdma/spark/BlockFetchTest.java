package io.rrdma.spark;

import static io.rrdma.spark.TestBlocks.name;
import static io.rrdma.spark.TestCluster.await;
import static io.rrdma.spark.wire.Figure.BLOCKS_FETCHED;
import static io.rrdma.spark.wire.Figure.BUFFER_BYTES;
import static io.rrdma.spark.wire.Figure.BYTES_ON_SHM;
import static io.rrdma.spark.wire.Figure.BYTES_READ;
import static io.rrdma.spark.wire.Figure.BYTES_RECEIVED;
import static io.rrdma.spark.wire.Figure.GRANTS;
import static io.rrdma.spark.wire.Figure.MAPPED_BYTES;
import static io.rrdma.spark.wire.Figure.MAPPINGS;
import static io.rrdma.spark.wire.Figure.REGISTERED_BYTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.util.IllegalReferenceCountException;
import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.wire.Figure;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BlockFetchTest {
  private static final String ENGINES = "io.rrdma.testing.TestEngine#all";
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource(ENGINES)
  void largeBlocksAreReadAndSmallOnesAreSent(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      cluster.server();
      ShuffleNode client = cluster.client();
      TestFetch.check(client, cluster.blocks.write(0, 0, 1, 128 * KIB - 1, 0));
      assertEquals(128 * KIB, client.figures().get(BYTES_RECEIVED));
      assertEquals(0, client.figures().get(BYTES_READ));

      // They lie across the start of a window, and the last ends in a short piece.
      TestFetch.check(
          client,
          cluster.blocks.writeAt(1, 32 * MIB - 128 * KIB - 1, 128 * KIB, 2 * MIB, 8 * MIB + 5));
      assertEquals(128 * KIB + 5, client.figures().get(BYTES_RECEIVED));
      assertEquals(128 * KIB + 10 * MIB, client.figures().get(BYTES_READ));
      Figure onEngine = Figure.valueOf("BYTES_ON_" + engine.scheme().toUpperCase(Locale.ROOT));
      assertEquals(256 * KIB + 10 * MIB + 5, client.figures().get(onEngine));
      assertEquals(7, client.figures().get(BLOCKS_FETCHED));
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void thousandsOfBlocksTakeTurnsInTheSlots(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      cluster.server("readThreshold=3000");
      int[] sizes = IntStream.range(0, 2000).map(i -> i * 37 % 4001).toArray();
      ShuffleNode client = cluster.client("transport.maxOperations=2");
      TestFetch.check(client, cluster.blocks.write(0, sizes));
      assertEquals(
          IntStream.of(sizes).filter(size -> size >= 3000).sum(), client.figures().get(BYTES_READ));
    }
  }

  @Test
  void aBareAddressLeadsToShmAndABatchIsOneBlock() throws Exception {
    try (TestCluster cluster = new TestCluster(TestEngine.parse("auto"), directory)) {
      cluster.server();
      Map<String, byte[]> blocks = cluster.blocks.write(3, 10, 20, 30, 40);
      ByteBuffer batch = ByteBuffer.allocate(50).put(blocks.get(name(3, 1)));
      ShuffleNode client = cluster.client();
      TestFetch.check(client, Map.of(name(3, 1) + "_3", batch.put(blocks.get(name(3, 2))).array()));
      assertEquals(50, client.figures().get(BYTES_ON_SHM));
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void blocksThatSparkHoldsStayWholeAndLaterOnesComeAsMessages(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      cluster.server();
      ShuffleNode client = cluster.client("maxBufferBytes=2m");
      Map<String, byte[]> blocks = cluster.blocks.write(0, MIB, MIB, MIB, 3 * MIB);
      TestFetch held = new TestFetch(client, blocks.keySet());
      for (String name : blocks.keySet()) {
        held.buffer(name);
      }
      TestFetch.check(client, cluster.blocks.write(1, MIB, MIB));
      assertEquals(2 * MIB, client.figures().get(BYTES_READ));
      await(client, BUFFER_BYTES, 6 * MIB);
      held.expect(blocks);

      await(client, BUFFER_BYTES, 0);
      TestFetch.check(client, cluster.blocks.write(2, MIB));
      assertEquals(3 * MIB, client.figures().get(BYTES_READ));
    }
  }

  @Test
  void aPieceThatFindsNoRoomIsGrantedOnlyOnce() throws Exception {
    try (TestCluster cluster = new TestCluster(TestCluster.IWARP, directory)) {
      cluster.server();
      ShuffleNode client = cluster.client("maxBufferBytes=2m");
      TestFetch.check(client, cluster.blocks.write(0, 9 * MIB));
      assertEquals(1, client.figures().get(Figure.READS_REFUSED));
      assertEquals(MIB, client.figures().get(BYTES_READ));
    }
  }

  @Test
  void aReleasedBlockCannotBeRead() throws Exception {
    try (TestCluster cluster = new TestCluster(TestCluster.IWARP, directory)) {
      cluster.server();
      ShuffleNode client = cluster.client();
      ManagedBuffer block =
          new TestFetch(client, cluster.blocks.write(0, MIB).keySet()).buffer(name(0, 0));
      try (InputStream in = block.createInputStream()) {
        block.release();
        await(client, BUFFER_BYTES, 0);
        assertThrows(IllegalReferenceCountException.class, () -> in.read(new byte[16]));
      }
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void mappingsStayWithinTheirBudget(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      ShuffleNode server = cluster.server("maxMappedBytes=1m");
      ShuffleNode client = cluster.client();
      Map<String, byte[]> all = new HashMap<>();
      for (int map = 0; map < 6; map++) {
        Map<String, byte[]> one = cluster.blocks.write(map, 400 * KIB);
        TestFetch.check(client, one);
        assertTrue(server.figures().get(MAPPED_BYTES) <= MIB);
        await(server, GRANTS, 0);
        all.putAll(one);
      }
      assertTrue(client.figures().get(BYTES_READ) > MIB, "Unused ones made room");

      all.putAll(cluster.blocks.write(6, 2 * MIB));
      TestFetch.check(client, all);
      assertTrue(client.figures().get(BYTES_RECEIVED) >= 2 * MIB);
      assertTrue(server.figures().get(MAPPED_BYTES) <= MIB);
    }
  }

  @Test
  void idleMemoryIsUnmappedAndUnregisteredAndServesAgain() throws Exception {
    try (TestCluster cluster = new TestCluster(TestEngine.parse("shm"), directory)) {
      ShuffleNode server = cluster.server();
      ShuffleNode client = cluster.client();
      Map<String, byte[]> blocks = cluster.blocks.write(0, MIB);
      TestFetch.check(client, blocks);
      await(server, MAPPINGS, 0);
      await(client, REGISTERED_BYTES, 0);
      Await.until("the kernel has no mapping", () -> !maps().contains(directory.toString()));
      TestFetch.check(client, blocks);
      assertEquals(2 * MIB, client.figures().get(BYTES_READ));
    }
  }

  @ParameterizedTest
  @MethodSource(ENGINES)
  void downloadsGoToSparksFiles(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory)) {
      cluster.server();
      Map<String, byte[]> blocks = cluster.blocks.write(0, 1, 17 * MIB + 3, 200 * KIB);
      TestDownloads downloads = new TestDownloads(directory);
      new TestFetch(cluster.client().fetcher(), blocks.keySet(), downloads).expect(blocks);
      assertEquals(3, downloads.files.size());
    }
  }

  @Test
  @Timeout(600)
  void aBlockOfOver2GibNeedsTwoPiecesOfMemory() throws Exception {
    long length = (1L << 31) + 3 * MIB;
    try (TestCluster cluster = new TestCluster(TestEngine.parse("shm"), directory);
        RandomAccessFile sparse = new RandomAccessFile(cluster.blocks.file(0).toFile(), "rw")) {
      for (long at = 0; at < length; at += 64 * MIB) {
        sparse.seek(at);
        sparse.writeLong(~at);
      }
      sparse.setLength(length);
      cluster.blocks.offsets.put(0L, new long[] {0, length});
      cluster.server();
      ShuffleNode client = cluster.client();
      AtomicLong written = new AtomicLong();
      LongAccumulator peak = new LongAccumulator(Math::max, 0);
      TestDownloads downloads = new TestDownloads(directory);
      downloads.hook =
          (at, bytes) -> {
            assertEquals(at % (64 * MIB) == 0 ? ~at : 0, bytes.getLong(bytes.position()));
            peak.accumulate(client.figures().get(BUFFER_BYTES));
            written.addAndGet(bytes.remaining());
            bytes.position(bytes.limit());
          };
      TestFetch fetch = new TestFetch(client.fetcher(), List.of(name(0, 0)), downloads);
      for (long at = 0; at < length; at += 64 * MIB) {
        long mark = at;
        Await.until("it is past " + mark, () -> written.get() > mark);
      }
      fetch.buffer(name(0, 0));
      assertEquals(length, written.get());
      assertTrue(peak.get() <= 16 * MIB, peak::toString);
    }
  }

  private static String maps() {
    try {
      return Files.readString(Path.of("/proc/self/maps"));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
