package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.transport.Counter;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class BadInputTest extends RigTest {
  private static final Route<String, String> ONE = Route.of("one", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> MANY = Route.of("many", Codec.utf8(), Codec.utf8());
  private static final Route<Long, byte[]> MAKE = Route.of("make", Codec.int64(), Codec.bytes());

  BadInputTest(Setup setup) {
    super(setup);
  }

  @Test
  void aBadAddressOrOneInUseIsRefusedAndNobodyListeningIsAQuickError() {
    assertReason(Reason.BAD_ADDRESS, () -> RdmaClient.to("smh://name"));
    assertReason(Reason.BAD_ADDRESS, () -> RdmaClient.to(" "));
    assertReason(Reason.BAD_ADDRESS, () -> rig.serve(basics(), "shm:/x y"));
    String address = rig.vacantAddress();
    RdmaClient client = rig.connect(RdmaClient.builder(), address);
    assertFails(Reason.NO_LISTENER, false, "did not run", client.request(ECHO, "x"));

    rig.serve(basics(), address);
    assertWorks(client);
    assertReason(Reason.ADDRESS_IN_USE, () -> rig.serve(basics(), address));
  }

  @Test
  void anUnknownRouteOrTheWrongKindOfCallDoesNotRun() {
    RdmaClient client = rig.connect(rig.serve(basics()));
    assertFails(Reason.UNKNOWN_ROUTE, false, "route 'one'", client.request(ONE, "x"));
    assertFails(Reason.UNKNOWN_ROUTE, false, "no handler", client.stream(ONE, "x"));
    assertFails(Reason.UNKNOWN_ROUTE, false, "no handler", client.duplex(ONE, Flux.never()));
    assertFails(
        Reason.UNKNOWN_ROUTE, false, "no handler", client.send(Route.of("x", Codec.utf8()), ""));
    assertFails(
        Reason.UNKNOWN_ROUTE, false, "serves that route as stream", client.request(COUNT, 1L));
    assertUnharmed(client);
  }

  @Test
  void aHandlersFailureCarriesItsMessageAsHarmlessText() {
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(
                        ONE,
                        (how, call) ->
                            switch (how) {
                              case "null" -> null;
                              case "error" ->
                                  Mono.<String>error(new CallException(507, "disk\nfull")).hide();
                              case "status" -> Mono.error(new CallException(404, "no such user"));
                              case "long" ->
                                  Mono.error(new CallException(400, "x".repeat(100_000)));
                              case "nested" -> call.peer().request(ECHO, "");
                              case "fatal" -> throw new StackOverflowError();
                              default -> throw new IllegalStateException("thrown");
                            })
                    .onStream(MANY, _ -> Flux.just("a", "").map(text -> text.substring(1)))));

    assertLogged(Reason.HANDLER_FAILED, true, "thrown", client.request(ONE, "throw"));
    assertLogged(Reason.HANDLER_FAILED, true, "returned null", client.request(ONE, "null"));
    assertFails(Reason.HANDLER_FAILED, true, "disk\\u000afull", client.request(ONE, "error"));
    assertFails(Reason.HANDLER_FAILED, true, "x...", client.request(ONE, "long"));
    assertLogged(Reason.HANDLER_FAILED, true, "StackOverflow", client.request(ONE, "fatal"));
    assertLogged(Reason.HANDLER_FAILED, true, "no handler", client.request(ONE, "nested"));
    CallException own = assertFails(Reason.HANDLER_FAILED, true, "", client.request(ONE, "status"));
    assertEquals("404 no such user", own.status() + " " + own.getMessage());
    Recorder<String> stream = Recorder.of(client.stream(MANY, ""), 10);
    assertLogged(Reason.HANDLER_FAILED, true, "OutOfBounds", Mono.error(stream.awaitEnd()));
    assertEquals(List.of(""), List.copyOf(stream.values));
    assertUnharmed(client);
  }

  @Test
  void aCodecsFailureAtAnyOfTheFourPlacesFailsOnlyItsCall() {
    Codec<String> picky =
        Codec.of(
            text -> check(text, "unwritable").getBytes(StandardCharsets.UTF_8),
            bytes -> check(new String(bytes, StandardCharsets.UTF_8), "unreadable"));
    Route<String, String> one = Route.of("one", picky, picky);
    Route<String, String> many = Route.of("many", picky, picky);
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(one, text -> Mono.just("un" + text))
                    .onDuplex(many, texts -> texts.map(text -> "un" + text))));

    assertFails(Reason.CODEC_FAILED, false, "unwritable", client.request(one, "unwritable"));
    assertLogged(Reason.CODEC_FAILED, false, "unreadable", client.request(one, "unreadable"));
    assertLogged(Reason.CODEC_FAILED, true, "unwritable", client.request(one, "writable"));
    assertFails(Reason.CODEC_FAILED, true, "unreadable", client.request(one, "readable"));
    assertLogged(
        Reason.CODEC_FAILED, true, "unwritable", client.duplex(many, Flux.just("", "writable")));
    assertFails(
        Reason.CODEC_FAILED, true, "unreadable", client.duplex(many, Flux.just("", "readable")));
    assertFails(
        Reason.CODEC_FAILED, true, "unwritable", client.duplex(many, Flux.just("unwritable")));
    assertLogged(
        Reason.CODEC_FAILED, true, "unreadable", client.duplex(many, Flux.just("unreadable")));
    Route<String, Long> mismatched = Route.of("echo", Codec.utf8(), Codec.int64());
    assertFails(Reason.CODEC_FAILED, true, "expected 8 bytes", client.request(mismatched, "abc"));
    assertUnharmed(client);
  }

  @Test
  void aCodecCannotReadPastItsMessageOrClaimBytesItDidNotWrite() {
    Codec<Long> careless =
        new Codec<>() {
          @Override
          public int encode(Long length, MutableDirectBuffer buffer, int offset) {
            return length.intValue();
          }

          @Override
          public Long decode(DirectBuffer buffer, int offset, int length) {
            return buffer.getLong(offset);
          }
        };
    Route<Long, Long> route = Route.of("careless", careless, careless);
    RdmaClient client = rig.connect(rig.serve(basics().onRequest(route, n -> Mono.just(n))));
    assertLogged(Reason.CODEC_FAILED, false, "OutOfBounds", client.request(route, 4L));
    assertFails(Reason.CODEC_FAILED, false, "never wrote", client.request(route, -1L));
    assertFails(Reason.CODEC_FAILED, false, "never wrote", client.request(route, 1L << 24));
    assertUnharmed(client);
  }

  @Test
  void theLimitOnMessagesIsExactInBothDirections() {
    rig.serverSide(transport -> transport.maxMessageBytes(20_000));
    RdmaClient client =
        rig.connect(rig.serve(basics().onRequest(MAKE, n -> Mono.just(new byte[n.intValue()]))));
    Caller laden = client.withMetadata("padding", "x".repeat(16_000)).withTimeout(PATIENCE);

    assertEquals(20_000, laden.request(MIRROR, new byte[20_000]).block(PATIENCE).length);
    String limit = "20001 bytes is over the limit of 20000";
    assertFails(Reason.MESSAGE_TOO_LARGE, false, limit, client.request(MIRROR, new byte[20_001]));
    assertFails(Reason.MESSAGE_TOO_LARGE, true, limit, client.request(MAKE, 20_001L));
    assertUnharmed(client);
  }

  @Test
  void aMessageThatFindsNoRoomAtItsReceiverFailsOnlyItsCall() {
    rig.serverSide(transport -> transport.maxReassemblyBytes(50_000));
    rig.clientSide(transport -> transport.maxReassemblyBytes(50_000));
    Route<byte[], byte[]> blobs = Route.of("blobs", Codec.bytes(), Codec.bytes());
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onDuplex(blobs, all -> all)
                    .onRequest(MAKE, n -> Mono.just(new byte[n.intValue()]))));
    byte[] large = new byte[300_000];

    assertFails(Reason.LIMIT_REACHED, false, "maxReassemblyBytes", client.request(MIRROR, large));
    assertFails(Reason.LIMIT_REACHED, true, "maxReassemblyBytes", client.request(MAKE, 300_000L));
    assertFails(
        Reason.LIMIT_REACHED, true, "maxReassemblyBytes", client.duplex(blobs, Flux.just(large)));
    assertUnharmed(client);
  }

  @Test
  void anErrorInTheRequestsReachesBothTheCallerAndTheHandler() {
    CompletableFuture<Throwable> seen = new CompletableFuture<>();
    RdmaClient client =
        rig.connect(rig.serve(basics().onDuplex(MANY, texts -> texts.doOnError(seen::complete))));
    IOException broken = new IOException("input broke");
    Recorder<String> call =
        Recorder.of(client.duplex(MANY, Flux.just("a").concatWith(Mono.error(broken))), 10);

    assertSame(broken, call.awaitEnd());
    CallException told = (CallException) Mono.fromFuture(seen).block(PATIENCE);
    assertEquals(Reason.CANCELLED, told.reason());
    assertSame(broken, log.errorNamedIn(told.getMessage()));
    assertUnharmed(client);
  }

  @Test
  void aPublisherThatIgnoresDemandFailsOnlyItsCall() {
    Publisher<String> greedy =
        subscriber -> {
          subscriber.onSubscribe(Operators.emptySubscription());
          subscriber.onNext("asked");
          subscriber.onNext("unasked");
        };
    RdmaClient client = rig.connect(rig.serve(basics().onStream(MANY, _ -> greedy)));
    assertLogged(Reason.HANDLER_FAILED, true, "more messages than", client.stream(MANY, ""));
    assertUnharmed(client);
  }

  @Test
  void blockingOnALoopIsRefusedInsteadOfHanging() {
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(
                        ONE, (text, call) -> Mono.just(call.peer().request(ECHO, text).block()))));
    assertLogged(Reason.HANDLER_FAILED, true, "Routes.blocking", client.request(ONE, ""));
  }

  @Test
  void closingEitherEndFailsTheOpenCallsAndRefusesNewOnes() {
    RdmaServer server = rig.serve(basics());
    RdmaClient first = rig.connect(server);
    RdmaClient second = rig.connect(server);
    Recorder<String> firsts = Recorder.of(first.request(NEVER, ""), 1);
    Recorder<String> seconds = Recorder.of(second.request(NEVER, ""), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 2);
    Peer peer = second.connect().block(PATIENCE);

    first.close();
    assertFails(Reason.CLOSED, false, "client was closed", first.request(ECHO, ""));
    assertFails(Reason.CLOSED, true, "may have run", Mono.error(firsts.awaitEnd()));
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    assertEquals(0, seconds.ends.get());

    server.close();
    assertFails(Reason.CONNECTION_LOST, true, "may have run", Mono.error(seconds.awaitEnd()));
    peer.onClose().block(PATIENCE);
    assertFails(Reason.CONNECTION_LOST, false, "did not run", peer.request(ECHO, ""));
  }

  private static String check(String text, String forbidden) throws IOException {
    if (text.equals(forbidden)) {
      throw new IOException(forbidden);
    }
    return text;
  }

  private static void assertReason(Reason reason, Runnable action) {
    assertEquals(reason, assertThrows(RdmaException.class, action::run).reason());
  }

  private static void assertUnharmed(RdmaClient client) {
    assertWorks(client);
    awaitCount(client, CallCounter.OPEN_CALLS, 0);
    assertEquals(1, client.transport().count(Counter.CONNECTIONS_OPENED));
    assertFalse(client.dump().contains("closing"));
  }
}
