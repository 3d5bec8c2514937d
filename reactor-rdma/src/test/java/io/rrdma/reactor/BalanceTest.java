package io.rrdma.reactor;

import static io.rrdma.reactor.CallCounter.CALLS_FAILED;
import static io.rrdma.reactor.CallCounter.CALLS_MADE;
import static io.rrdma.reactor.CallCounter.CALLS_SERVED;
import static io.rrdma.reactor.CallCounter.OPEN_CALLS;
import static io.rrdma.reactor.CallCounter.PEERS;
import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.testing.Await;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class BalanceTest extends ReplicasTest {
  private static final Route<String, String> SHOUT = Route.of("shout", Codec.utf8(), Codec.utf8());

  private final AtomicInteger refusals = new AtomicInteger();

  BalanceTest() {
    super(Setup.plain());
  }

  @Test
  void everyAddressGetsOneConnectionAndCalls() {
    RdmaServer a = rig.serve(replica("a"));
    RdmaServer b = rig.serve(replica("b"));
    RdmaClient client = connectToAll(balancing(), a, b, a);
    awaitAnswersOf(client, "a", "b");
    assertEquals(2, client.count(PEERS));
    assertEquals(1, a.count(PEERS));
    assertTrue(client.dump().contains(b.address() + " open"), client.dump());
  }

  @Test
  void openCallsStayEvenAndADrainFinishesThemAll() {
    Sinks.One<String> reply = Sinks.one();
    RdmaServer a = rig.serve(replica("a").onRequest(SHOUT, _ -> reply.asMono()));
    RdmaServer b = rig.serve(replica("b").onRequest(SHOUT, _ -> reply.asMono()));
    RdmaClient client = connectToAll(balancing(), a, b);
    List<Recorder<String>> calls = inOneTurn(client.request(SHOUT, ""), 10);
    awaitCount(a, OPEN_CALLS, 5);
    awaitCount(b, OPEN_CALLS, 5);

    Recorder<Void> drained = Recorder.of(client.drain(), 1);
    assertFails(Reason.CLOSED, false, "client was closed", client.request(WHO, ""));
    reply.tryEmitValue("done");
    calls.forEach(call -> assertNull(call.awaitEnd()));
    assertNull(drained.awaitEnd());
    assertEquals(ConnectionState.CLOSED, client.states().blockLast(PATIENCE));
  }

  @Test
  void callsThatComeBeforeAnyConnectionDoNotAllGoToTheFirstReplica() {
    String both = String.join(",", addressesOf(rig.serve(replica("a")), rig.serve(replica("b"))));
    // They wait only briefly for the second, which a busy machine may make too late.
    Await.until(
        "a new client spreads its first calls",
        () -> {
          try (RdmaClient client = rig.connect(balancing(), both)) {
            List<Recorder<String>> calls = inOneTurn(client.request(WHO, ""), 10);
            calls.forEach(call -> assertNull(call.awaitEnd()));
            return calls.stream().filter(call -> call.values.contains("a")).count() == 5;
          }
        });
  }

  @Test
  void firstCallsDoNotWaitLongForAReplicaThatSaysNothing() {
    String mute =
        rig.serverSide()
            .listen(rig.setup.engine().newAddress(), (_, _, _, _, _) -> {})
            .address()
            .toString();
    RdmaClient client =
        rig.connect(
            balancing().setupTimeout(Duration.ofHours(1)).reconnectWait(Duration.ZERO),
            mute,
            rig.serve(replica("a")).address().toString());
    inOneTurn(client.request(WHO, ""), 2).forEach(call -> assertNull(call.awaitEnd()));
  }

  @Test
  void aReplicaThatDrainsOrDiesGetsNoCallsUntilItIsBack() {
    RdmaServer a = rig.serve(replica("a"));
    RdmaServer b = rig.serve(replica("b"));
    RdmaServer c = rig.serve(replica("c"));
    RdmaClient client = connectToAll(balancing(), a, b, c);
    a.drain().block(PATIENCE);
    b.close();
    awaitCount(client, PEERS, 1);
    assertEquals(Set.of("c"), answerers(client));

    rig.serve(replica("a2"), a.address().toString());
    rig.serve(replica("b2"), b.address().toString());
    awaitAnswersOf(client, "a2", "b2", "c");
    assertEquals(0, client.count(CALLS_FAILED));
  }

  @Test
  void aReplicaThatDoesNotAdmitTheClientCostsNoCallUnlessAllDo() {
    ServerBuilder closed = replica("closed").admit((_, _) -> false);
    RdmaServer a = rig.serve(closed);
    List<String> mixed = addressesOf(a, rig.serve(replica("open")));
    assertEquals(Set.of("open"), answerers(rig.connect(balancing(), String.join(",", mixed))));

    String all = String.join(",", addressesOf(a, rig.serve(closed)));
    RdmaClient refused = rig.connect(balancing().connectWait(Duration.ofHours(1)), all);
    assertFails(Reason.REJECTED, false, "does not admit", refused.request(WHO, ""));
  }

  @Test
  void callsThatWaitForAPlaceMoveWhenTheirReplicaDiesAndSentOnesDoNot() {
    RdmaServer a = rig.serve(replica("a").maxOpenCallsPerPeer(1));
    String later = rig.vacantAddress();
    RdmaClient client = rig.connect(balancing(), a.address().toString(), later);
    Recorder<String> sent = Recorder.of(client.request(NEVER, ""), 1);
    awaitCount(a, OPEN_CALLS, 1);
    List<Recorder<String>> queued = inOneTurn(client.request(WHO, ""), 5);
    RdmaServer b = rig.serve(replica("b"), later);

    a.close();
    assertFails(Reason.CONNECTION_LOST, true, "may have run", Mono.error(sent.awaitEnd()));
    queued.forEach(call -> assertNull(call.awaitEnd()));
    assertEquals(5, b.count(CALLS_SERVED));
  }

  @Test
  void callsThatWaitAtAFullReplicaGoToOneThatHasPlaces() {
    RdmaServer a = rig.serve(replica("a").maxOpenCallsPerPeer(1));
    String later = rig.vacantAddress();
    RdmaClient client = rig.connect(balancing(), a.address().toString(), later);
    Recorder<String> holder = Recorder.of(client.request(NEVER, ""), 1);
    awaitCount(a, OPEN_CALLS, 1);
    List<Recorder<String>> queued = inOneTurn(client.request(WHO, ""), 5);
    RdmaServer b = rig.serve(replica("b"), later);
    queued.forEach(call -> assertNull(call.awaitEnd()));

    inOneTurn(client.request(NEVER, ""), 10);
    awaitCount(b, OPEN_CALLS, 10);
    assertEquals(0, holder.ends.get());
  }

  @Test
  void aStreamThatAnInterceptorHasBegunIsNotRepeated() {
    Sinks.Empty<Long> failure = Sinks.empty();
    ServerInterceptor begins = (_, _) -> Flux.merge(Mono.just(7L), failure.asMono());
    RdmaClient client =
        connectToAll(
            balancing(),
            rig.serve(replica("a").intercept(begins)),
            rig.serve(replica("b").intercept(begins)));
    Recorder<Long> call = Recorder.of(client.stream(COUNT, 2L), 10);
    call.awaitValues(1);
    failure.tryEmitError(new CallException(503, "later"));
    assertFails(Reason.HANDLER_FAILED, true, "later", Mono.error(call.awaitEnd()));
    assertEquals(List.of(7L), List.copyOf(call.values));
  }

  @Test
  void refusedRequestsAndStreamsGoToAnotherReplicaAndCountOnce() {
    RdmaServer bare = rig.serve(RdmaServer.builder());
    RdmaServer good = rig.serve(replica("good"));
    RdmaClient client = connectToAll(balancing(), rig.serve(refusing()), bare, good);
    Await.until(
        "both have refused",
        () -> {
          assertEquals("good", who(client));
          assertEquals(List.of(0L, 1L), client.stream(COUNT, 2L).collectList().block(PATIENCE));
          return refusals.get() > 0 && bare.count(CallCounter.CALLS_REFUSED) > 0;
        });
    assertEquals(good.count(CALLS_SERVED), client.count(CALLS_MADE));
    assertEquals(0, client.count(CALLS_FAILED));
  }

  @Test
  void aReplicaThatKeepsRefusingRests() {
    ClientBuilder builder =
        balancing().minBackoff(Duration.ofMinutes(30)).maxBackoff(Duration.ofMinutes(30));
    RdmaServer good = rig.serve(replica("good"));
    RdmaClient client = connectToAll(builder, rig.serve(refusing()), good);
    Await.until("it has refused five", () -> who(client).equals("good") && refusals.get() >= 5);
    awaitReady(client, 1);
    assertEquals(Set.of("good"), answerers(client));
    assertEquals(5, refusals.get());

    good.close();
    awaitCount(client, PEERS, 1);
    assertFails(Reason.HANDLER_FAILED, false, "not now", client.request(WHO, ""));
  }

  @Test
  void aCallIsOfferedToThreeReplicasAtMostAndOneThatRanToNoOther() {
    RdmaServer[] servers =
        Stream.generate(() -> rig.serve(refusing())).limit(4).toArray(RdmaServer[]::new);
    RdmaClient client = connectToAll(balancing(), servers);
    assertEquals(
        503,
        assertFails(Reason.HANDLER_FAILED, false, "not now", client.request(WHO, "")).status());
    assertEquals(3, refusals.get());

    ServerBuilder failing =
        RdmaServer.builder().onRequest(WHO, _ -> Mono.error(new CallException(500, "ran")));
    RdmaServer a = rig.serve(failing);
    RdmaServer b = rig.serve(failing);
    assertFails(
        Reason.HANDLER_FAILED, true, "ran", connectToAll(balancing(), a, b).request(WHO, ""));
    assertEquals(1, a.count(CALLS_SERVED) + b.count(CALLS_SERVED));
  }

  @Test
  void aDuplexCallWhoseSourceWasStartedIsNotMoved() {
    RdmaClient client =
        connectToAll(balancing(), rig.serve(RdmaServer.builder()), rig.serve(RdmaServer.builder()));
    AtomicInteger subscriptions = new AtomicInteger();
    Flux<String> source = Flux.just("a").doOnSubscribe(_ -> subscriptions.incrementAndGet());
    assertFails(Reason.UNKNOWN_ROUTE, false, "no handler", client.duplex(SHOUT, source));
    assertEquals(1, subscriptions.get());
  }

  @Test
  void aReplicaWhoseLoopStandsStillGetsNoCallsAndItsQueueMovesUntilItAnswers() {
    Transport stuck = rig.transport(b -> b.threadFactory(Thread.ofPlatform().daemon().factory()));
    RdmaServer a =
        rig.watch(
            replica("a")
                .maxOpenCallsPerPeer(1)
                .transport(stuck)
                .bind(rig.setup.engine().newAddress())
                .block(PATIENCE));
    RdmaClient client = connectToAll(balancing(), a, rig.serve(replica("b")));
    CompletableFuture<Void> frozen = new CompletableFuture<>();
    CompletableFuture<Void> thaw = new CompletableFuture<>();
    stuck
        .nextLoop()
        .execute(
            () -> {
              frozen.complete(null);
              thaw.join();
            });
    List<Recorder<String>> calls;
    try {
      frozen.join();
      calls = inOneTurn(client.request(WHO, ""), 10);
      Await.until(
          "all but the one that was sent are answered",
          () -> calls.stream().filter(call -> call.ends.get() > 0).count() == 9);
      assertEquals(Set.of("b"), answerers(client));
      assertEquals(2, client.count(PEERS));
    } finally {
      thaw.complete(null);
    }
    calls.forEach(call -> assertNull(call.awaitEnd()));
    awaitAnswersOf(client, "a", "b");
  }

  @Test
  void aSlowCallOutlastsThePingsAndAServerThatKnowsNoneIsSentNone() {
    Route<String, String> slow = Route.of("slow", Codec.utf8(), Codec.utf8());
    Mono<String> late = Mono.just("late").delayElement(Duration.ofMillis(350));
    ServerBuilder old = replica("old").onRequest(slow, _ -> late);
    old.terms = CallTerms.BASE;
    RdmaServer current = rig.serve(replica("new").onRequest(slow, _ -> late));
    RdmaClient client = connectToAll(balancing(), rig.serve(old), current);
    inOneTurn(client.request(slow, ""), 2).forEach(call -> assertNull(call.awaitEnd()));
    awaitAnswersOf(client, "old", "new");
  }

  @Test
  void withNoReplicaACallGivesEveryCauseAndTheClientGoesIdle() {
    String one = rig.vacantAddress();
    String other = rig.vacantAddress();
    RdmaClient client = rig.connect(balancing(), one, other);
    String text = assertFails(Reason.NO_LISTENER, false, one, client.request(WHO, "")).getMessage();
    assertTrue(text.contains(other), text);
    client.states().filter(ConnectionState.IDLE::equals).blockFirst(PATIENCE);

    rig.serve(replica("b"), other);
    assertEquals("b", who(client));
  }

  @Test
  void aCallThatExpiresWithoutAConnectionGivesTheCause() {
    for (ClientBuilder builder : List.of(RdmaClient.builder(), balancing())) {
      String vacant = rig.vacantAddress();
      RdmaClient client = rig.connect(builder.connectWait(PATIENCE), vacant);
      Recorder.of(client.connect(), 1);
      Await.until("an attempt fails", () -> client.toString().contains("calls waiting. "));
      Mono<String> call = client.withTimeout(Duration.ofMillis(5)).request(WHO, "");
      CallException error = assertFails(Reason.TIMED_OUT, false, "no connection", call);
      RdmaException cause = assertInstanceOf(RdmaException.class, error.getCause().getCause());
      assertEquals(Reason.NO_LISTENER, cause.reason());
      assertTrue(error.getMessage().contains(cause.getMessage()), error.getMessage());
    }
  }

  @Test
  void oneClientUsesSeveralLoopsWithAConnectionOnEach() {
    rig.clientSide(b -> b.loops(2));
    RdmaServer a = rig.serve(replica("a"));
    RdmaServer b = rig.serve(replica("b"));
    RdmaClient plain = rig.connect(RdmaClient.builder().loops(3), a);
    RdmaClient both = connectToAll(balancing().loops(2), a, b);
    plain.connect().block(PATIENCE);
    awaitCount(both, PEERS, 4);
    assertEquals(2, plain.count(PEERS));

    for (RdmaClient client : List.of(plain, both)) {
      Set<Thread> loops = ConcurrentHashMap.newKeySet();
      for (int i = 0; i < 2; i++) {
        client.request(WHO, "").doOnNext(_ -> loops.add(Thread.currentThread())).block(PATIENCE);
      }
      assertEquals(2, loops.size());
      awaitAnswersOf(client, "a");
      client.drain().block(PATIENCE);
      assertEquals(ConnectionState.CLOSED, client.states().blockLast(PATIENCE));
    }
  }

  private ServerBuilder refusing() {
    return replica("refusing")
        .intercept(
            (_, _) -> {
              refusals.incrementAndGet();
              return Mono.error(new CallException(503, "not now"));
            });
  }

  /** Makes calls on the client's loop, so that none ends before the last has begun. */
  private <T> List<Recorder<T>> inOneTurn(Mono<T> call, int count) {
    return CompletableFuture.supplyAsync(
            () -> Stream.generate(() -> Recorder.of(call, 1)).limit(count).toList(),
            rig.clientSide().nextLoop())
        .join();
  }
}
