package io.rrdma.reactor.rsocket;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import io.rsocket.exceptions.ConnectionErrorException;
import io.rsocket.util.DefaultPayload;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The slow peer here holds its loop, so that it returns no credits. */
@Tag("host")
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.testing.TestEngine#all")
class SlowPeerTest {
  private static final int ELEMENT_BYTES = 4096;
  private static final int ELEMENTS = 600;

  private final Ends ends;
  private final CompletableFuture<Boolean> thawed = new CompletableFuture<>();
  private final AtomicLong made = new AtomicLong();
  private final AtomicLong taken = new AtomicLong();
  private final AtomicLong mostAhead = new AtomicLong();
  private final Flux<Payload> source =
      Flux.range(0, ELEMENTS)
          .map(_ -> DefaultPayload.create(new byte[ELEMENT_BYTES]))
          .doOnNext(
              _ -> mostAhead.accumulateAndGet(made.incrementAndGet() - taken.get(), Math::max));

  SlowPeerTest(TestEngine engine) {
    ends = new Ends(engine);
  }

  @AfterEach
  void close() {
    thawed.complete(true);
    ends.close();
  }

  @Test
  void aStreamWithUnboundedDemandGoesAtThePeersPace() {
    RSocketOptions sending = withFixedWindow();
    RSocketServer server = RSocketServer.create(SocketAcceptor.forRequestStream(_ -> source));
    RSocket client = ends.connect(ends.serve(server, sending), withFixedWindow());
    assertPaced(
        sending, client.requestStream(DefaultPayload.create("")).doOnNext(_ -> take()).then());
  }

  @Test
  void soDoesTheRequestersHalfOfAChannel() {
    RSocketOptions sending = withFixedWindow();
    RSocketServer server =
        RSocketServer.create(
            SocketAcceptor.forRequestChannel(
                in -> Flux.from(in).doOnNext(_ -> take()).thenMany(Flux.empty())));
    RSocket client = ends.connect(ends.serve(server, withFixedWindow()), sending);
    assertPaced(sending, client.requestChannel(source).then());
  }

  @Test
  void boundedDemandIsMetExactly() {
    AtomicLong asked = new AtomicLong();
    RSocketServer server =
        RSocketServer.create(
            SocketAcceptor.forRequestStream(_ -> source.doOnRequest(asked::addAndGet)));
    RSocket client = ends.connect(ends.serve(server, ends.options()), ends.options());
    assertEquals(
        333, client.requestStream(DefaultPayload.create("")).take(333).count().block(PATIENCE));
    assertEquals(333, asked.get());
  }

  @Test
  void framesBeyondTheQueuesLimitFailTheConnectionWithTheCause() {
    RSocketServer server =
        RSocketServer.create(
            SocketAcceptor.forRequestResponse(
                request -> Mono.just(request).filter(_ -> thawed.join())));
    RSocket client =
        ends.connect(
            ends.serve(server, ends.options()), ends.options().withMaxQueuedBytes(64 << 10));
    CompletableFuture<?> first = client.requestResponse(DefaultPayload.create("")).toFuture();
    source
        .flatMap(request -> client.requestResponse(request).onErrorComplete(), ELEMENTS)
        .subscribe();
    Throwable error = assertThrows(CompletionException.class, first::join).getCause();
    assertInstanceOf(ConnectionErrorException.class, error);
    assertTrue(error.getMessage().contains("maxQueuedBytes"), error.getMessage());
  }

  /** So that what is under way is known, and all the rest is what waits in this module. */
  private RSocketOptions withFixedWindow() {
    return ends.options(builder -> builder.maxWindowBytes(0).maxSharedBytes(0));
  }

  private void take() {
    if (taken.incrementAndGet() == 20) {
      thawed.join();
    }
  }

  private void assertPaced(RSocketOptions sending, Mono<Void> call) {
    CompletableFuture<?> done = call.toFuture();
    Await.until(
        "the sender is out of credits",
        () -> taken.get() == 20 && sending.transport().count(Counter.CREDIT_STALLS) > 0);
    thawed.complete(true);
    done.join();
    assertEquals(ELEMENTS, taken.get());
    // 256 KiB may wait, and 16 buffers of 8 KiB be under way.
    assertTrue(mostAhead.get() <= 64 + 32 + 2, mostAhead + " elements were ahead of the peer");
  }
}
