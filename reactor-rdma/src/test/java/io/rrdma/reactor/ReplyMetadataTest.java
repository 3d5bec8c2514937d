package io.rrdma.reactor;

import static io.rrdma.reactor.RawPeer.SETUP;
import static io.rrdma.reactor.RawPeer.frame;
import static io.rrdma.reactor.RawPeer.id;
import static io.rrdma.reactor.RawPeer.int64;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ReplyMetadataTest extends RigTest {
  private static final Route<String, String> GET = Route.of("get", Codec.utf8(), Codec.utf8());
  private static final String K_IS_V = "0e 0100 6b 0100 76";

  /** Replies and metadata, in the order that they reached the caller. */
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  ReplyMetadataTest() {
    super(Setup.plain().tightened());
  }

  @ParameterizedTest
  @ValueSource(strings = {"at once", "later", "empty"})
  void entriesArriveBeforeTheReply(String how) {
    String large = "v".repeat(16_000);
    Mono<String> reply = how.equals("empty") ? Mono.empty() : Mono.just("reply");
    RdmaServer server =
        rig.serve(
            basics()
                .onRequest(
                    GET,
                    (_, call) -> {
                      Runnable put = () -> call.putReplyMetadata("k", large);
                      if (how.equals("later")) {
                        return reply.doFirst(put).subscribeOn(Schedulers.parallel());
                      }
                      put.run();
                      return reply;
                    }));
    Caller client = rig.connect(server).onReplyMetadata(seen::add);

    assertWorks(client);
    client.request(GET, "").defaultIfEmpty("reply").doOnNext(seen::add).block(PATIENCE);
    assertEquals(List.of(Map.of("k", large), "reply"), seen);
  }

  @Test
  void aStreamsEntriesComeFirstAndAgainAtItsEndToEveryListener() {
    RdmaServer server =
        rig.serve(
            basics()
                .intercept(
                    (call, next) -> next.doOnComplete(() -> call.putReplyMetadata("sum", "ok")))
                .onStream(
                    GET,
                    (_, call) -> {
                      call.putReplyMetadata("size", "2");
                      return Flux.just("a", "b");
                    }));
    AtomicInteger told = new AtomicInteger();
    ClientInterceptor counting =
        (_, options, next) -> next.apply(options.onReplyMetadata(_ -> told.incrementAndGet()));
    RdmaClient client = rig.connect(RdmaClient.builder().intercept(counting), server);

    client.onReplyMetadata(seen::add).stream(GET, "").doOnNext(seen::add).blockLast(PATIENCE);
    assertEquals(List.of(Map.of("size", "2"), "a", "b", Map.of("size", "2", "sum", "ok")), seen);
    assertEquals(2, told.get());
  }

  @Test
  void anErrorCarriesItsOwnEntriesAndTheCalls() {
    RdmaClient client = rig.connect(rig.serve(failing()));
    CallException answer =
        assertFails(Reason.HANDLER_FAILED, true, "later", client.request(GET, ""));
    assertEquals(Map.of("k", "v", "retry", "5"), answer.metadata());
    assertEquals(503, answer.status());
    assertEquals(
        Map.of(), assertFails(Reason.UNKNOWN_ROUTE, false, "", client.stream(GET, "")).metadata());
  }

  @Test
  void theEntriesOfADownstreamErrorAreNotPassedOn() {
    RdmaClient inner = rig.connect(rig.serve(failing()));
    RdmaClient client =
        rig.connect(rig.serve(basics().onRequest(GET, _ -> inner.request(GET, ""))));
    assertEquals(
        Map.of(),
        assertFails(Reason.HANDLER_FAILED, true, "see error", client.request(GET, "")).metadata());
  }

  @Test
  void tooMuchIsRefusedAndAListenerThatThrowsDoesNotFailTheCall() {
    String half = "x".repeat(9000);
    assertThrows(
        IllegalArgumentException.class,
        () -> new CallException(1, "", Map.of("a", half, "b", half)));
    RdmaServer server =
        rig.serve(
            basics()
                .onRequest(
                    GET,
                    (text, call) -> {
                      call.putReplyMetadata("a", half);
                      assertThrows(
                          IllegalArgumentException.class, () -> call.putReplyMetadata("b", half));
                      return text.isEmpty()
                          ? Mono.error(new CallException(1, "no", Map.of("c", half)))
                          : Mono.just(text);
                    }));
    Caller client =
        rig.connect(server)
            .onReplyMetadata(
                _ -> {
                  throw new IllegalStateException();
                });

    assertEquals("fine", client.request(GET, "fine").block(PATIENCE));
    assertEquals(
        Map.of("c", half),
        assertFails(Reason.HANDLER_FAILED, true, "no", client.request(GET, "")).metadata());
  }

  @Test
  void aClientsHandlerAnswersTheServerWithEntriesFromTheFirstCall() {
    Routes routes =
        new Routes().onRequest(GET, _ -> Mono.error(new CallException(1, "no", Map.of("k", "v"))));
    CompletableFuture<Recorder<String>> asked = new CompletableFuture<>();
    RdmaServer server =
        rig.serve(basics().onPeer(peer -> asked.complete(Recorder.of(peer.request(GET, ""), 1))));
    assertWorks(rig.connect(RdmaClient.builder().routes(routes), server));
    assertEquals(Map.of("k", "v"), ((CallException) asked.join().awaitEnd()).metadata());
  }

  @Test
  void onlyAClientThatHasAgreedIsSentEntries() {
    RdmaServer server =
        rig.serve(
            failing()
                .onRequest(
                    Route.of("tagged", Codec.utf8()),
                    (_, call) -> Mono.fromRunnable(() -> call.putReplyMetadata("k", "v"))));
    String tagged = "01" + id(Route.of("tagged", Codec.utf8()));
    RawPeer client = new RawPeer();
    rig.clientSide().connect(server.address().toString(), client);
    client.send(0, SETUP).take();

    assertEquals(frame(1, "06"), client.send(1, tagged).take());
    assertEquals(frame(3, "07 00 01 f7010000 6c61746572"), client.send(3, "01" + id(GET)).take());
    client.send(0, "0d 0100" + int64(CallTerms.REPLY_METADATA));
    assertEquals(frame(5, K_IS_V), client.send(5, tagged).take());
    assertEquals(frame(5, "06"), client.take());
  }

  @Test
  void entriesThatWereNotAgreedOnOrAreMalformedEndTheConnection() {
    String offer = "0100" + int64(CallTerms.REPLY_METADATA);
    assertViolation("", K_IS_V, "does not allow");
    assertViolation(offer, "0e 0100 6b", "cut short");
    assertViolation(offer, "0e 0900 6b", "cut short");
    assertViolation(offer, "0e" + "00".repeat(20_000), "metadata of 20000");
  }

  private void assertViolation(String offer, String frame, String text) {
    RawPeer server = new RawPeer();
    String address =
        rig.serverSide().listen(rig.setup.engine().newAddress(), server).address().toString();
    Duration once = Duration.ofHours(1);
    RdmaClient client =
        rig.connect(RdmaClient.builder().minBackoff(once).maxBackoff(once), address);
    Recorder<String> call = Recorder.of(client.request(GET, ""), 1);
    server.take();
    server.send(0, SETUP + offer);
    // The client's answer to an offer comes first.
    Await.until("the call has come", () -> server.take().startsWith("1:"));
    server.send(1, frame);
    assertFails(Reason.PROTOCOL_VIOLATION, true, text, Mono.error(call.awaitEnd()));
  }

  private static ServerBuilder failing() {
    return basics()
        .onRequest(
            GET,
            (_, call) -> {
              call.putReplyMetadata("k", "v");
              throw new CallException(503, "later", Map.of("retry", "5"));
            });
  }
}
