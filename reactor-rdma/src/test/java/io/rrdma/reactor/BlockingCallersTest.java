package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** Application threads that wait in {@code block()}. */
class BlockingCallersTest extends RigTest {
  BlockingCallersTest() {
    super(Setup.plain());
  }

  @ParameterizedTest(name = "{0} threads, virtual: {1}")
  @CsvSource({"8, false", "2, true", "1000, true"})
  void eachThreadGetsItsOwnReplies(int count, boolean virtual) throws Exception {
    RdmaClient client = rig.connect(rig.serve(basics()));
    IntConsumer calls =
        thread -> {
          for (int i = 0; i < 10_000 / count; i++) {
            String message = thread + "/" + i;
            assertEquals(message, client.request(ECHO, message).block());
          }
        };

    await(start(count, virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon(), calls));
    assertEquals(10_000, client.count(CallCounter.CALLS_MADE));
  }

  @Test
  void closingTheTransportWakesEveryVirtualThread() throws Exception {
    RdmaServer server = rig.serve(basics());
    Mono<String> never = rig.connect(server).request(NEVER, "");
    var waits =
        start(100, Thread.ofVirtual(), _ -> assertThrows(CallException.class, never::block));
    awaitCount(server, CallCounter.OPEN_CALLS, 100);

    rig.clientSide().close();
    await(waits);
  }

  @Test
  void aVirtualThreadTimesOutAndIsInterrupted() throws Exception {
    RdmaServer server = rig.serve(basics());
    RdmaClient client = rig.connect(server);
    Mono<String> never = client.request(NEVER, "");
    IntConsumer waits =
        _ -> {
          assertThrows(IllegalStateException.class, () -> never.block(Duration.ofMillis(5)));
          assertThrows(IllegalStateException.class, () -> never.block(Duration.ofDays(-999_999)));
          Thread.currentThread().interrupt();
          Throwable cause = assertThrows(RuntimeException.class, never::block).getCause();
          assertInstanceOf(InterruptedException.class, cause);
          assertTrue(Thread.interrupted());
          assertWorks(client);
        };

    await(start(1, Thread.ofVirtual(), waits));
    awaitCount(server, CallCounter.OPEN_CALLS, 0);
  }

  private static CompletableFuture<Void> start(int count, Thread.Builder kind, IntConsumer work) {
    return CompletableFuture.allOf(
        IntStream.range(0, count)
            .mapToObj(i -> CompletableFuture.runAsync(() -> work.accept(i), kind::start))
            .toArray(CompletableFuture<?>[]::new));
  }

  private static void await(CompletableFuture<Void> threads) throws Exception {
    threads.get(PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
  }
}
