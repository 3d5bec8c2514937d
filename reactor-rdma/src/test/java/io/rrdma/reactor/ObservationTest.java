package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.search.Search;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rrdma.reactor.micrometer.RdmaObservations;
import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Timers and traces through Micrometer's Observation. */
class ObservationTest extends RigTest {
  private static final Route<String, String> ASK = Route.of("ask", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> PATH = Route.of("path", Codec.utf8(), Codec.utf8());

  /** Gives each observation the path that led to it, and carries that as a tracer would. */
  private static final class Paths implements ObservationHandler<Observation.Context> {
    @Override
    public boolean supportsContext(Observation.Context context) {
      return true;
    }

    @Override
    public void onStart(Observation.Context context) {
      switch (context) {
        case SenderContext<?> sender -> send(sender);
        case ReceiverContext<?> receiver -> receive(receiver);
        default -> context.put(Paths.class, context.getName());
      }
    }

    static String of(ObservationView observation) {
      return observation == null ? "-" : observation.getContextView().get(Paths.class);
    }

    private static <C> void send(SenderContext<C> context) {
      String path = of(context.getParentObservation()) + " calls " + context.getContextualName();
      context.put(Paths.class, path);
      context.getSetter().set(context.getCarrier(), "path", path);
    }

    private static <C> void receive(ReceiverContext<C> context) {
      context.put(Paths.class, context.getGetter().get(context.getCarrier(), "path") + " served");
    }
  }

  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final ObservationRegistry registry = ObservationRegistry.create();

  ObservationTest() {
    super(Setup.plain());
    registry
        .observationConfig()
        .observationHandler(new DefaultMeterObservationHandler(meters))
        .observationHandler(new Paths());
  }

  @AfterEach
  void everyObservationHasStopped() {
    Await.until(
        "no observation is active",
        () ->
            Search.in(meters).name(name -> name.startsWith("rrdma.")).longTaskTimers().stream()
                .allMatch(timer -> timer.activeTasks() == 0));
  }

  @Test
  void eachRouteAndOutcomeHasATimerAtBothEnds() {
    RdmaServer server = serve(basics().onRequest(ASK, _ -> Mono.error(new CallException(4, "no"))));
    RdmaClient client = connect(server);
    assertWorks(client);
    assertWorks(client);
    assertEquals(3, client.stream(COUNT, 3L).count().block(PATIENCE));
    assertFails(Reason.HANDLER_FAILED, true, "no", client.request(ASK, ""));
    Disposable open = client.request(NEVER, "").subscribe();
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    open.dispose();
    Caller late = client.withTimeout(Duration.ZERO);
    assertFails(Reason.TIMED_OUT, false, "", late.request(NEVER, ""));

    Map<String, Long> served =
        Map.of("echo OK", 2L, "count OK", 1L, "ask HANDLER_FAILED", 1L, "never CANCELLED", 1L);
    Await.until("the server has seen the cancel", () -> served.equals(timers("server")));
    Map<String, Long> made = timers("client");
    assertEquals(1, made.remove("never TIMED_OUT"));
    assertEquals(served, made);
    assertEquals(5, meters.find("rrdma.client.calls").tag("name", "test").timers().size());
  }

  @Test
  void aPeerCannotMakeMeters() {
    RdmaServer server =
        serve(basics().onRequest(ASK, n -> Mono.error(new CallException(Integer.parseInt(n), ""))));
    RdmaClient unobserved = rig.connect(server);
    RdmaClient client = connect(server);
    for (int i = 1; i <= 20; i++) {
      Route<String, String> unknown = Route.of("unknown" + i, Codec.utf8(), Codec.utf8());
      assertFails(Reason.UNKNOWN_ROUTE, false, "", unobserved.request(unknown, ""));
      assertFails(Reason.HANDLER_FAILED, true, "", client.request(ASK, "" + i));
    }
    assertEquals(Map.of("ask HANDLER_FAILED", 20L), timers("server"));
    assertEquals(Map.of("ask HANDLER_FAILED", 20L), timers("client"));
  }

  @Test
  void aHandlerThatThrowsAJavaErrorCountsAsFailed() {
    Routes broken =
        new Routes()
            .onSend(
                Route.of("broken", Codec.utf8()),
                _ -> {
                  throw new NoClassDefFoundError("Gone");
                });
    RdmaClient client = connect(serve(basics().routes(broken)));
    Mono<Void> call = client.send(Route.of("broken", Codec.utf8()), "");
    assertLogged(Reason.HANDLER_FAILED, true, "Gone", call);
    assertEquals(Map.of("broken HANDLER_FAILED", 1L), timers("server"));
  }

  @Test
  void theParentIsTheContextsOrElseTheThreads() {
    Mono<String> path =
        connect(serve(basics().onRequest(PATH, _ -> Mono.just(current())))).request(PATH, "");
    Observation other = Observation.start("context", registry);
    assertEquals("- calls path served", path.block(PATIENCE));
    try (Observation.Scope _ = Observation.start("thread", registry).openScope()) {
      assertEquals("thread calls path served", path.block(PATIENCE));
      assertEquals(
          "context calls path served",
          path.contextWrite(it -> it.put("micrometer.observation", other)).block(PATIENCE));
      assertEquals("thread", current());
    }
  }

  @Test
  void theTraceGoesOnInTheCallsThatHandlersMake() {
    RdmaClient last = connect(serve(basics().onRequest(PATH, Routes.blocking(_ -> current()))));
    List<ServerBuilder> relays =
        List.of(
            basics().onRequest(ASK, _ -> last.request(ECHO, "").then(last.request(PATH, ""))),
            basics().onRequest(ASK, Routes.blocking(_ -> last.request(PATH, "").block())));
    for (ServerBuilder relay : relays) {
      assertEquals(
          "- calls ask served calls path served",
          connect(serve(relay)).request(ASK, "").block(PATIENCE));
    }
  }

  @Test
  void itIsCurrentForEachMessageOfAStreamAndLeavesNoThreadMarked() {
    Flux<String> paths = Flux.generate(sink -> sink.next(current()));
    RdmaServer server = serve(basics().onStream(PATH, _ -> paths));
    Flux<String> some = connect(server).stream(PATH, "").limitRate(1).take(3);
    assertEquals(List.of("- calls path served"), some.distinct().collectList().block(PATIENCE));

    RdmaServer sameLoop = rig.serve(basics().onRequest(PATH, _ -> Mono.just(current())));
    assertEquals("-", rig.connect(sameLoop).request(PATH, "").block(PATIENCE));
  }

  @Test
  void aCallWhoseMetadataIsFullGoesWithoutItsTrace() {
    RdmaClient client = connect(serve(basics().onRequest(PATH, _ -> Mono.just(current()))));
    Caller full = client.withMetadata("k", "v".repeat((16 << 10) - 5));
    assertEquals("null served", full.request(PATH, "").block(PATIENCE));
  }

  private String current() {
    return Paths.of(registry.getCurrentObservation());
  }

  private RdmaServer serve(ServerBuilder builder) {
    return rig.serve(builder.intercept(RdmaObservations.server(registry)));
  }

  private RdmaClient connect(RdmaServer server) {
    return rig.connect(
        RdmaClient.builder().intercept(RdmaObservations.client(registry, "name", "test")), server);
  }

  private Map<String, Long> timers(String end) {
    return meters.find("rrdma." + end + ".calls").timers().stream()
        .collect(
            toMap(
                timer -> timer.getId().getTag("route") + " " + timer.getId().getTag("outcome"),
                Timer::count));
  }
}
