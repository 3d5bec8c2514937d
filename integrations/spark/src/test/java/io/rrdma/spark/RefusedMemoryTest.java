package io.rrdma.spark;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.spark.fetch.ReadBuffers;
import io.rrdma.spark.fetch.ShuffleFetcher;
import io.rrdma.spark.serve.ShuffleFiles;
import io.rrdma.spark.serve.ShuffleServer;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Figures;
import io.rrdma.spark.wire.ReadPause;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.testing.Await;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The software engines register anything, so here a transport's regions stand in for a refusal. */
class RefusedMemoryTest {
  @TempDir Path directory;
  private ShuffleServer server;

  @ParameterizedTest
  @CsvSource({"mapReadOnly, GRANTS_REFUSED", "registerUnsafe, READS_REFUSED"})
  void afterARefusalBlocksComeAsMessages(String refused, Figure count) throws Exception {
    try (ExecutorService workers = Executors.newCachedThreadPool();
        Transport real = Transport.builder().build()) {
      Figures figures = new Figures();
      ShuffleCommons commons =
          new ShuffleCommons(
              refusing(real, refused),
              workers,
              TestCluster.APP,
              Await.PATIENCE,
              figures,
              new ReadPause());
      TestBlocks files = new TestBlocks(directory);
      server =
          new ShuffleServer(
              commons, new ShuffleFiles(commons, files, 1, 1 << 30), TestCluster.SERVER);
      String address = real.listen(TestCluster.IWARP.newAddress(), server).address().toString();
      ShuffleFetcher fetcher =
          new ShuffleFetcher(
              commons,
              new ReadBuffers(commons, 1 << 30),
              _ -> completedFuture(Optional.of(address)),
              TestBlocks.CONF);

      Map<String, byte[]> blocks = files.write(0, 5 << 20);
      new TestFetch(fetcher, blocks.keySet(), null).expect(blocks);
      assertEquals(5 << 20, figures.get(Figure.BYTES_RECEIVED));
      assertEquals(1, figures.get(count), "The later pieces do not try");
      assertEquals(0, figures.get(Figure.RETRIES));
      Await.until(
          "all is freed",
          () -> figures.get(Figure.GRANTS) == 0 && figures.get(Figure.BUFFER_BYTES) == 0);
    }
  }

  private Transport refusing(Transport real, String refused) {
    InvocationHandler calls =
        (_, method, given) -> {
          if (!method.getName().equals(refused)) {
            return method.invoke(real, given);
          }
          return given[0] instanceof MemorySegment sink
              ? real.registerUnsafe(sink.asReadOnly())
              : ungrantable((Region) method.invoke(real, given));
        };
    return (Transport)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Transport.class}, calls);
  }

  private Region ungrantable(Region region) {
    return new Region() {
      @Override
      public MemorySegment memory() {
        return region.memory();
      }

      @Override
      public OfferResult grant(Connection to, long offset, long length, Access access, long token) {
        var refusal = new RdmaException(RdmaException.Reason.LIMIT_REACHED, "No locked memory");
        to.execute(() -> server.onFailure(to, token, refusal));
        return OfferResult.ACCEPTED;
      }

      @Override
      public void close() {
        region.close();
      }
    };
  }
}
