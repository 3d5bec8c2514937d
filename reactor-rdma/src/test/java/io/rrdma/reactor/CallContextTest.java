package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.session.Probe;
import io.rrdma.reactor.session.Session;
import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** What surrounds a call: deadlines, metadata, interceptors, the context, and handlers' threads. */
class CallContextTest extends RigTest {
  private static final Route<String, String> ASK = Route.of("ask", Codec.utf8(), Codec.utf8());
  private static final Route<String, Long> TIME = Route.of("time", Codec.utf8(), Codec.int64());

  CallContextTest() {
    super(Setup.plain());
  }

  @Test
  void aDeadlineFailsTheCallAndCancelsItsHandler() {
    AtomicBoolean cancelled = new AtomicBoolean();
    RdmaServer server =
        rig.serve(
            basics()
                .onStream(ASK, _ -> Flux.<String>never().doOnCancel(() -> cancelled.set(true))));
    RdmaClient client = rig.connect(server);
    assertWorks(client);
    Duration timeout = PATIENCE.dividedBy(60);

    assertFails(Reason.TIMED_OUT, true, "deadline", client.withTimeout(timeout).stream(ASK, ""));
    Await.until("the handler is cancelled", cancelled::get);
    awaitCount(server, CallCounter.OPEN_CALLS, 0);
  }

  @Test
  void aTimeoutThatHasRunOutSendsNothingAndAnEndlessOneWorks() {
    RdmaServer server = rig.serve(basics());
    RdmaClient client = rig.connect(server);
    assertWorks(client.withTimeout(ChronoUnit.FOREVER.getDuration()));
    for (Duration past : List.of(Duration.ZERO, Duration.ofSeconds(Long.MIN_VALUE))) {
      assertFails(Reason.TIMED_OUT, false, "deadline", client.withTimeout(past).request(ECHO, ""));
    }
    assertEquals(1, server.count(CallCounter.CALLS_SERVED));
  }

  @Test
  void aDeadlineAlsoCoversTheWaitForAConnection() {
    RdmaClient client =
        rig.connect(
            RdmaClient.builder().connectWait(PATIENCE).callTimeout(Duration.ofMillis(30)),
            rig.vacantAddress());
    assertFails(Reason.TIMED_OUT, false, "deadline", client.request(NEVER, ""));
  }

  @Test
  void aCallMadeByAHandlerInheritsTheShorterDeadline() {
    RdmaClient downstream =
        rig.connect(
            rig.serve(
                RdmaServer.builder()
                    .onRequest(
                        TIME,
                        (_, call) ->
                            Mono.just(call.timeLeft().map(Duration::toMinutes).orElse(-1L)))));
    RdmaClient client =
        rig.connect(
            rig.serve(
                RdmaServer.builder()
                    .onRequest(
                        TIME,
                        own ->
                            (own.isEmpty()
                                    ? downstream
                                    : downstream.withTimeout(Duration.parse(own)))
                                .request(TIME, ""))));
    Caller hurried = client.withTimeout(Duration.ofMinutes(10));

    assertEquals(-1, client.request(TIME, "").block(PATIENCE));
    assertEquals(9, hurried.request(TIME, "").block(PATIENCE));
    assertEquals(9, hurried.request(TIME, "PT1H").block(PATIENCE));
    assertEquals(2, hurried.request(TIME, "PT3M").block(PATIENCE));
  }

  @Test
  void metadataReachesTheHandlerAndItsContext() {
    RdmaClient client =
        rig.connect(
            rig.serve(
                RdmaServer.builder()
                    .onRequest(
                        ASK,
                        _ ->
                            Mono.deferContextual(
                                context ->
                                    Mono.just(context.get(Call.class).metadata().toString())))));
    Caller tagged = client.withMetadata("b", "1").withMetadata("", "ü").withMetadata("b", "");

    assertEquals("{b=, =ü}", tagged.request(ASK, "").block(PATIENCE));
    assertEquals("{}", client.request(ASK, "").block(PATIENCE));
    assertThrows(
        IllegalArgumentException.class, () -> client.withMetadata("k", "v".repeat(70_000)));
  }

  @Test
  void interceptorsWrapCallsInOrderAndCarryTheContextAcross() {
    List<String> seen = new CopyOnWriteArrayList<>();
    RdmaServer server =
        rig.serve(
            basics()
                .intercept(
                    (call, next) ->
                        call.metadata().containsKey("user")
                            ? next.contextWrite(Context.of("user", call.metadata().get("user")))
                            : Mono.error(new CallException(401, "who are you?")))
                .intercept(
                    (call, next) ->
                        next.doOnComplete(() -> seen.add("served " + call.route().name())))
                .onRequest(
                    ASK, _ -> Mono.deferContextual(context -> Mono.just(context.get("user")))));
    RdmaClient client =
        rig.connect(
            RdmaClient.builder()
                .intercept(
                    (_, options, next) ->
                        Flux.deferContextual(
                            context ->
                                next.apply(
                                    context.hasKey("user")
                                        ? options.withMetadata("user", context.get("user"))
                                        : options)))
                .intercept(
                    (route, options, next) -> {
                      seen.add(route.name() + options.metadata());
                      return next.apply(options);
                    }),
            server);
    Context ada = Context.of("user", "Ada");

    assertEquals("Ada", client.request(ASK, "").contextWrite(ada).block(PATIENCE));
    assertEquals(3, client.stream(COUNT, 3L).count().contextWrite(ada).block(PATIENCE));
    assertEquals(
        401, assertFails(Reason.HANDLER_FAILED, false, "who", client.request(ASK, "")).status());
    assertEquals(
        List.of("ask{user=Ada}", "served ask", "count{user=Ada}", "served count", "ask{}"), seen);
  }

  @Test
  void aBlockingHandlerLeavesTheLoopFreeAndIsInterruptedByACancel() {
    CountDownLatch running = new CountDownLatch(1);
    CompletableFuture<Object> outcome = new CompletableFuture<>();
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(
                        ASK,
                        Routes.blocking(
                            text -> {
                              if (text.equals("wait")) {
                                running.countDown();
                                try {
                                  new CountDownLatch(1).await();
                                } catch (InterruptedException e) {
                                  outcome.complete(e);
                                }
                              }
                              return "may block: " + !Schedulers.isInNonBlockingThread();
                            }))));
    Recorder<String> waiting = Recorder.of(client.request(ASK, "wait"), 1);
    Await.until("the handler runs", () -> running.getCount() == 0);

    assertWorks(client);
    assertEquals("may block: true", client.request(ASK, "").block(PATIENCE));
    waiting.cancel();
    assertInstanceOf(InterruptedException.class, Mono.fromFuture(outcome).block(PATIENCE));
  }

  @Test
  void aServerCallsItsClientOverTheSameConnection() {
    CompletableFuture<String> greeted = new CompletableFuture<>();
    RdmaServer server =
        rig.serve(
            RdmaServer.builder()
                .onPeer(peer -> peer.request(ECHO, "hello").subscribe(greeted::complete))
                .onRequest(TIME, (_, call) -> call.peer().stream(COUNT, 100L).reduce(Long::sum)));
    Routes own =
        new Routes()
            .onRequest(ECHO, text -> Mono.just(text + " back"))
            .onStream(COUNT, count -> Flux.range(1, count.intValue()).map(Long::valueOf));
    RdmaClient client = rig.connect(RdmaClient.builder().routes(own), server);

    assertEquals(5050, client.request(TIME, "").block(PATIENCE));
    assertEquals("hello back", Mono.fromFuture(greeted).block(PATIENCE));
  }

  @Test
  void aReplyWaitsForItsSubscribersDemand() {
    RdmaClient client = rig.connect(rig.serve(basics()));
    Recorder<String> unasked = Recorder.of(client.request(ECHO, "early"), 0);
    assertWorks(client);
    assertEquals(0, unasked.values.size() + unasked.ends.get());

    client.close();
    unasked.request(1);
    assertEquals(null, unasked.awaitEnd());
    assertEquals(List.of("early"), List.copyOf(unasked.values));
  }

  @Test
  void repliesThatEndFirstCancelTheRequestsAndTellTheirSubscriber() {
    AtomicBoolean cancelled = new AtomicBoolean();
    AtomicReference<Flux<String>> kept = new AtomicReference<>();
    RdmaClient client =
        rig.connect(
            rig.serve(
                RdmaServer.builder()
                    .onDuplex(
                        ASK,
                        requests -> {
                          kept.set(requests);
                          return Flux.just("enough");
                        })));
    Flux<String> requests = Flux.<String>never().doOnCancel(() -> cancelled.set(true));

    assertEquals("enough", client.duplex(ASK, requests).blockLast(PATIENCE));
    assertTrue(cancelled.get());
    assertFails(Reason.CANCELLED, true, "ended with its replies", kept.get());
    assertThrows(IllegalStateException.class, () -> kept.get().blockLast(PATIENCE));
  }

  @Test
  void aBlockThatTimesOutOrIsInterruptedCancelsItsCall() {
    RdmaServer server = rig.serve(basics());
    RdmaClient client = rig.connect(server);
    Mono<String> never = client.request(NEVER, "");
    assertWorks(client);

    assertThrows(IllegalStateException.class, () -> never.block(Duration.ofMillis(20)));
    Thread.currentThread().interrupt();
    assertInstanceOf(
        InterruptedException.class, assertThrows(RuntimeException.class, never::block).getCause());
    assertTrue(Thread.interrupted());
    assertWorks(client);
    awaitCount(server, CallCounter.OPEN_CALLS, 0);
  }

  @Test
  void callIdsWrapAround() {
    RdmaClient client = rig.connect(rig.serve(basics()));
    Recorder<Long> oldest = Recorder.of(client.stream(COUNT, 2L), 1);
    oldest.awaitValues(1);
    Session session = Probe.session(client);

    for (int half = 0; half < 2; half++) {
      session.execute(() -> Probe.skipIds(session, (1 << 30) - 4));
      for (int i = 0; i < 5; i++) {
        assertWorks(client);
      }
    }
    oldest.request(1);
    assertEquals(null, oldest.awaitEnd());
    assertEquals(List.of(0L, 1L), List.copyOf(oldest.values));
  }
}
