package io.rrdma.reactor;

import static io.rrdma.reactor.ReconnectTest.patient;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class DrainTest extends RigTest {
  private static final Route<String, String> SLOW = Route.of("slow", Codec.utf8(), Codec.utf8());

  private final Sinks.One<String> answer = Sinks.one();

  DrainTest(Setup setup) {
    super(setup);
  }

  @Test
  void aDrainFinishesOpenCallsAndSendsNewOnesElsewhere() {
    RdmaServer leaving = rig.serve(basics().onRequest(SLOW, _ -> answer.asMono()));
    RdmaServer staying = rig.serve(basics());
    RdmaClient client = rig.connect(patient(), leaving.address() + "," + staying.address());
    Recorder<String> open = Recorder.of(client.request(SLOW, ""), 1);
    awaitCount(leaving, CallCounter.OPEN_CALLS, 1);

    Recorder<Void> drained = Recorder.of(leaving.drain(), 1);
    awaitCount(staying, CallCounter.PEERS, 1);
    assertWorks(client);
    assertEquals(1, staying.count(CallCounter.CALLS_SERVED));
    assertEquals(0, drained.ends.get());

    answer.tryEmitValue("late").orThrow();
    assertNull(open.awaitEnd());
    assertEquals(List.of("late"), List.copyOf(open.values));
    assertNull(drained.awaitEnd());
  }

  @Test
  void callsThatOutlastTheDrainFail() {
    RdmaServer server = rig.serve(basics().drainTimeout(Duration.ofMillis(20)));
    Recorder<String> open = Recorder.of(rig.connect(server).request(NEVER, ""), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 1);

    server.drain().block(PATIENCE);
    assertFails(Reason.CONNECTION_LOST, true, "may have run", Mono.error(open.awaitEnd()));
  }

  @Test
  void aClientsDrainFinishesCallsThatHadNotEvenConnected() {
    RdmaServer server = rig.serve(basics().onRequest(SLOW, _ -> answer.asMono()));
    RdmaClient client = rig.connect(server);
    Recorder<String> open = Recorder.of(client.request(SLOW, ""), 1);

    Recorder<Void> drained = Recorder.of(client.drain(), 1);
    assertFails(Reason.CLOSED, false, "client was closed", client.request(ECHO, ""));
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    assertEquals(0, drained.ends.get());
    answer.tryEmitValue("late").orThrow();
    assertNull(open.awaitEnd());
    assertNull(drained.awaitEnd());
  }

  @Test
  void twentyRestartsUnderLoadLoseNoCallAndRunNoneTwice() {
    Map<String, Integer> runs = new ConcurrentHashMap<>();
    ServerBuilder builder =
        RdmaServer.builder()
            .onRequest(
                SLOW,
                text -> {
                  String id = text.strip();
                  runs.merge(id, 1, Integer::sum);
                  return id.endsWith("7")
                      ? Mono.just(id).subscribeOn(Schedulers.parallel())
                      : Mono.just(id);
                });
    RdmaServer server = rig.serve(builder);
    String address = server.address().toString();
    RdmaClient client = rig.connect(patient(), address);
    AtomicBoolean stop = new AtomicBoolean();
    AtomicLong made = new AtomicLong();
    String padding = " ".repeat(150_000);
    Recorder<Long> load =
        Recorder.of(
            Flux.range(0, 16)
                .flatMap(
                    _ ->
                        Mono.fromSupplier(made::incrementAndGet)
                            .flatMap(id -> client.request(SLOW, id + (id % 16 == 0 ? padding : "")))
                            .repeat(() -> !stop.get()))
                .count(),
            1);

    for (int restart = 0; restart < 20; restart++) {
      RdmaServer current = server;
      Await.until(
          "the server is under load",
          () -> current.count(CallCounter.CALLS_SERVED) > 20 || load.ends.get() > 0);
      current.drain().block(PATIENCE);
      server = rig.serve(builder, address);
    }
    stop.set(true);
    assertNull(load.awaitEnd());
    assertEquals(made.get(), load.values.peek());
    assertEquals(made.get(), runs.size());
    assertEquals(Set.of(1), Set.copyOf(runs.values()));
  }
}
