package io.rrdma.reactor.rsocket;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rsocket.DuplexConnection;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.core.Resume;
import io.rsocket.exceptions.RejectedSetupException;
import io.rsocket.plugins.DuplexConnectionInterceptor;
import io.rsocket.util.DefaultPayload;
import java.net.ConnectException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

@Tag("host")
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.testing.TestEngine#all")
class FailuresTest {
  private static final int LIMIT = 16 << 10;

  private final Ends ends;
  private final CompletableFuture<Boolean> streamCancelled = new CompletableFuture<>();

  /** Answers with as many bytes as a short request asks for. */
  private final RSocket service =
      new RSocket() {
        @Override
        public Mono<Payload> requestResponse(Payload request) {
          return Mono.just(bytes(Integer.parseInt(request.getDataUtf8())));
        }

        @Override
        public Flux<Payload> requestStream(Payload request) {
          return requestResponse(request)
              .concatWith(Flux.never())
              .doOnCancel(() -> streamCancelled.complete(true));
        }
      };

  FailuresTest(TestEngine engine) {
    ends = new Ends(engine);
  }

  @AfterEach
  void close() {
    ends.close();
  }

  @Test
  void aRefusedConnectionIsAConnectException() {
    RSocketListener server = ends.serve(service, ends.options());
    server.dispose();
    Throwable error =
        failure(
            RSocketConnector.connectWith(
                RdmaClientTransport.create(server.address().toString(), ends.options())));
    assertInstanceOf(ConnectException.class, error);
    assertInstanceOf(RdmaException.class, error.getCause());
  }

  @Test
  void aCancelledBindLeavesTheAddressFree() {
    RSocketOptions options = ends.options();
    RSocketListener first = ends.serve(service, options);
    first.dispose();
    Mono<RSocketListener> bind =
        RdmaServerTransport.create(first.address().toString(), options).start(_ -> Mono.never());
    bind.subscribe(null, null, null, Subscription::cancel);
    assertEquals(first.address(), bind.block(PATIENCE).address());
  }

  @Test
  void aMalformedAddressAndASenselessOptionAreRefusedAtOnce() {
    assertEquals(
        Reason.BAD_ADDRESS,
        assertThrows(RdmaException.class, () -> RdmaClientTransport.create("shm://")).reason());
    assertThrows(
        IllegalArgumentException.class,
        () -> RSocketOptions.defaults().withMaxFrameLength(1 << 24));
    assertThrows(
        IllegalArgumentException.class, () -> RSocketOptions.defaults().withMaxQueuedBytes(0));
  }

  @Test
  void aLostConnectionFailsItsCallsAsTcpDoes() {
    RSocketOptions serverSide = ends.options();
    RSocket client = ends.connect(ends.serve(service, serverSide), ends.options());
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    CompletableFuture<?> call =
        client.requestStream(ask(1)).doOnNext(_ -> started.complete(true)).then().toFuture();
    started.join();
    serverSide.transport().close();
    assertInstanceOf(
        ClosedChannelException.class,
        assertThrows(CompletionException.class, call::join).getCause());
    client.onClose().block(PATIENCE);
    assertTrue(streamCancelled.join());
  }

  @Test
  void aRejectedSetupReachesTheClient() {
    RSocketServer server =
        RSocketServer.create((_, _) -> Mono.error(new RejectedSetupException("not today")));
    RSocket client = ends.connect(ends.serve(server, ends.options()), ends.options());
    Throwable error = failure(client.requestResponse(ask(1)));
    assertEquals("not today", assertInstanceOf(RejectedSetupException.class, error).getMessage());
  }

  @Test
  void aSessionResumesAfterEachLossWithNothingMissingOrRepeated() {
    List<DuplexConnection> accepted = new CopyOnWriteArrayList<>();
    RSocketServer server =
        RSocketServer.create(
                SocketAcceptor.forRequestStream(_ -> Flux.range(0, 300).map(FailuresTest::ask)))
            .resume(new Resume())
            .interceptors(
                registry ->
                    registry.forConnection(
                        (type, connection) -> {
                          if (type == DuplexConnectionInterceptor.Type.SOURCE) {
                            accepted.add(connection);
                          }
                          return connection;
                        }));
    RSocketListener listener = ends.serve(server, ends.options());
    Resume resume = new Resume().retry(Retry.fixedDelay(100, Duration.ofMillis(10)));
    RSocket client =
        ends.connect(RSocketConnector.create().resume(resume), listener, ends.options());
    List<Integer> numbers =
        client
            .requestStream(ask(0))
            .map(element -> Integer.parseInt(element.getDataUtf8()))
            .doOnNext(
                number -> {
                  if (number == 100 || number == 200) {
                    accepted.getLast().dispose();
                  }
                })
            .limitRate(10)
            .collectList()
            .block(PATIENCE);
    assertEquals(IntStream.range(0, 300).boxed().toList(), numbers);
    assertEquals(3, accepted.size());
    client.dispose();
    client.onClose().onErrorComplete().block(PATIENCE);
    listener.dispose();
  }

  @Test
  void aFrameOverTheSendersLimitFailsOnlyItsCall() {
    RSocket client =
        ends.connect(
            ends.serve(service, ends.options().withMaxFrameLength(LIMIT)),
            ends.options().withMaxFrameLength(LIMIT));
    assertOnlyLargeCallsFail(client, String.valueOf(LIMIT));
  }

  @Test
  void aFrameOverThePeersMessageLimitFailsOnlyItsCall() {
    RSocket client =
        ends.connect(
            ends.serve(service, ends.options(b -> b.maxMessageBytes(LIMIT))), ends.options());
    assertInstanceOf(RdmaException.class, failure(client.fireAndForget(bytes(2 * LIMIT))));
    assertOnlyLargeCallsFail(client, "maxMessageBytes");
  }

  @Test
  void aFrameOverTheReceiversLimitFailsOnlyItsCall() {
    RSocketOptions strict = ends.options().withMaxFrameLength(LIMIT);
    RSocket toStrict = ends.connect(ends.serve(service, strict), ends.options());
    assertFails(toStrict.requestResponse(bytes(2 * LIMIT)), "maxFrameLength");
    assertAnswers(toStrict);
    RSocket fromStrict = ends.connect(ends.serve(service, ends.options()), strict);
    assertFails(fromStrict.requestStream(ask(2 * LIMIT)).then(), "maxFrameLength");
    assertTrue(streamCancelled.join());
    assertAnswers(fromStrict);
  }

  @Test
  void framesThatWaitAreSentBeforeTheClose() {
    List<Integer> sizes = new CopyOnWriteArrayList<>();
    RSocketServer server =
        RSocketServer.create(
            SocketAcceptor.forFireAndForget(
                message -> Mono.fromRunnable(() -> sizes.add(message.data().readableBytes()))));
    RSocket client = ends.connect(ends.serve(server, ends.options()), ends.options());
    List<Integer> sent = IntStream.range(0, 100).mapToObj(i -> i * 300).toList();
    sent.forEach(size -> client.fireAndForget(bytes(size)).block(PATIENCE));
    client.dispose();
    Await.until("all have arrived", () -> sizes.size() == sent.size());
    assertEquals(sent, sizes);
  }

  private void assertOnlyLargeCallsFail(RSocket client, String cause) {
    assertFails(client.requestResponse(bytes(2 * LIMIT)), cause);
    assertFails(client.requestResponse(ask(2 * LIMIT)), cause);
    assertFails(client.requestStream(ask(2 * LIMIT)).then(), cause);
    assertTrue(streamCancelled.join());
    assertAnswers(client);
  }

  private static void assertAnswers(RSocket client) {
    int longest = LIMIT - 9; // RSocket counts its header and the length that TCP would add.
    assertEquals(
        longest, client.requestResponse(ask(longest)).block(PATIENCE).data().readableBytes());
  }

  private static void assertFails(Mono<?> call, String cause) {
    Throwable error = failure(call);
    assertTrue(error.getMessage().contains(cause), error.toString());
  }

  private static Throwable failure(Mono<?> call) {
    return assertThrows(CompletionException.class, call.toFuture()::join).getCause();
  }

  private static Payload ask(int number) {
    return DefaultPayload.create(String.valueOf(number));
  }

  private static Payload bytes(int count) {
    return DefaultPayload.create(new byte[count]);
  }
}
