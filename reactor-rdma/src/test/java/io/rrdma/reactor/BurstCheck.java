package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.reactor.session.Probe;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Bursts of the size that the default limits meet, on each engine. */
@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class BurstCheck extends RigTest {
  private static final Route<Long, Long> WORK = Route.of("work", Codec.int64(), Codec.int64());
  private static final int THREADS = 10_000;

  private final Sinks.Empty<Void> allMade = Sinks.empty();
  private final Map<Long, Integer> runs = new ConcurrentHashMap<>();
  private final Routes routes =
      new Routes()
          .onRequest(
              WORK,
              number -> {
                runs.merge(number, 1, Integer::sum);
                return allMade.asMono().thenReturn(number);
              });

  BurstCheck(Setup setup) {
    super(setup);
  }

  @Test
  void tenThousandBlockedThreadsSucceedOnAConnectedClient() throws Exception {
    RdmaClient client = rig.connect(rig.serve(basics().routes(routes)));
    assertWorks(client);
    burst(client, client, () -> {});
  }

  @Test
  void tenThousandBlockedThreadsSucceedOnAClientThatIsNotConnected() throws Exception {
    String address = rig.vacantAddress();
    RdmaClient client = rig.connect(RdmaClient.builder().connectWait(PATIENCE), address);
    burst(client, client, () -> rig.serve(basics().routes(routes), address));
  }

  @Test
  void tenThousandBlockedThreadsSucceedAcrossADrain() throws Exception {
    RdmaServer leaving = rig.serve(basics().routes(routes));
    RdmaServer staying = rig.serve(basics().routes(routes));
    RdmaClient client =
        rig.connect(RdmaClient.builder(), leaving.address() + "," + staying.address());
    assertWorks(client);
    burst(
        client,
        client,
        () -> {
          Recorder.of(leaving.drain(), 1);
          awaitCount(staying, CallCounter.OPEN_CALLS, 4096);
        });
  }

  @Test
  void tenThousandBlockedThreadsOfAServerReachItsClient() throws Exception {
    RdmaServer server = rig.serve(basics());
    assertWorks(rig.connect(RdmaClient.builder().routes(routes), server));
    burst(server, Probe.session(server).peer(), () -> {});
  }

  /** A place that a cancel or a deadline frees is used at once, and the peer must agree. */
  @Test
  void amidCancelsAndDeadlinesThePeerRefusesNoCall() {
    RdmaServer server = rig.serve(basics().maxOpenCallsPerPeer(8));
    RdmaClient client = rig.connect(server);
    Random random = new Random(1);
    List<Mono<?>> calls = new ArrayList<>();
    for (int i = 0; i < 5000; i++) {
      Duration brief = Duration.ofNanos(1 + random.nextInt(3_000_000));
      byte[] request = new byte[random.nextInt(20) == 0 ? 100_000 : 10];
      calls.add(
          switch (random.nextInt(5)) {
            case 0 -> client.request(NEVER, "").take(brief);
            case 1 -> client.request(MIRROR, request).take(brief);
            case 2 -> client.stream(COUNT, 1000L).next();
            case 3 ->
                client
                    .withTimeout(brief)
                    .request(NEVER, "")
                    .onErrorComplete(
                        e -> e instanceof CallException c && c.reason() == Reason.TIMED_OUT);
            default -> client.request(MIRROR, request).single();
          });
    }
    Flux.fromIterable(calls).flatMap(call -> call, 32).blockLast(PATIENCE);
    awaitCount(server, CallCounter.OPEN_CALLS, 0);
    assertEquals(0, server.count(CallCounter.CALLS_REFUSED));
  }

  /** No call is answered before all are made. */
  private void burst(RdmaEndpoint calling, Caller caller, Runnable meanwhile) throws Exception {
    long before = calling.count(CallCounter.CALLS_MADE);
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Long>> replies =
          LongStream.range(0, THREADS)
              .mapToObj(i -> threads.submit(() -> caller.request(WORK, i).block(PATIENCE)))
              .toList();
      awaitCount(calling, CallCounter.CALLS_MADE, before + THREADS);
      meanwhile.run();
      allMade.tryEmitEmpty().orThrow();
      for (int i = 0; i < THREADS; i++) {
        assertEquals(i, replies.get(i).get());
      }
    }
    assertEquals(Set.of(1), Set.copyOf(runs.values()));
  }
}
