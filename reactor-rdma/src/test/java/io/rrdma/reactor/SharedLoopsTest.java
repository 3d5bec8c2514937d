package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.transport.Counter;
import io.rrdma.transport.Region;
import io.rrdma.transport.loop.Loop;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** Servers and clients that are given no transport. */
@Tag("host")
class SharedLoopsTest extends RigTest {
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final RdmaServer server =
      rig.watch(basics().bind(rig.setup.engine().newAddress()).block(PATIENCE));

  SharedLoopsTest() {
    super(Setup.plain());
  }

  @Test
  void clientsShareLoopsAndEachKeepsItsOwnConnectionsRegionsAndCounts() {
    List<RdmaClient> clients =
        Stream.generate(() -> client(RdmaClient.builder())).limit(CORES + 1).toList();
    clients.forEach(Rig::assertWorks);
    assertTrue(loopsOf(clients).size() <= CORES);
    RdmaClient last = clients.getLast();
    Region kept = last.transport().allocate(8);
    Region freed = clients.getFirst().transport().allocate(8);

    clients.subList(0, CORES).forEach(RdmaClient::close);
    awaitCount(server, CallCounter.PEERS, 1);
    assertWorks(last);
    assertEquals(1, last.transport().count(Counter.CONNECTIONS_OPENED));
    assertEquals(0, kept.memory().get(ValueLayout.JAVA_LONG, 0));
    assertThrows(IllegalStateException.class, () -> freed.memory().get(ValueLayout.JAVA_LONG, 0));
  }

  @Test
  void onlyTransportSettingsOrALimitForACrowdGiveAnEndpointALoopOfItsOwn() {
    Properties others = new Properties();
    others.put("rrdma.client.callTimeout", "1min");
    Properties own = new Properties();
    own.put("rrdma.transport.sleepAfter", "100us");
    Set<Loop> shared = loopsOf(List.of(client(RdmaClient.builder().loops(256))));

    assertTrue(shared.containsAll(server.transport().loops()));
    assertTrue(
        shared.containsAll(loopsOf(List.of(client(RdmaClient.builder().properties(others))))));
    RdmaClient tuned = client(RdmaClient.builder().loops(2).properties(own));
    RdmaServer large =
        rig.watch(basics().maxConnections(501).bind(rig.setup.engine().newAddress()).block());
    assertEquals(3, loopsOf(List.of(tuned, large)).size());
    assertFalse(loopsOf(List.of(tuned, large)).stream().anyMatch(shared::contains));
  }

  @Test
  void aRingThatAnotherHasFilledOnlyDelaysAClientsCallsAndKeepsTheirOrder() {
    RdmaClient client = client(RdmaClient.builder());
    Loop loop = client.transport().nextLoop();
    CompletableFuture<Void> held = new CompletableFuture<>();
    AtomicBoolean released = new AtomicBoolean();
    loop.execute(
        () -> {
          held.complete(null);
          while (!released.get()) {
            // Any way to wait would alarm BlockHound.
          }
        });
    List<String> texts = IntStream.range(0, 100).mapToObj(String::valueOf).toList();
    Recorder<String> replies;
    try {
      held.join();
      while (loop.tryExecute(() -> {})) {
        Thread.onSpinWait();
      }
      replies =
          Recorder.of(
              Flux.fromIterable(texts).flatMap(text -> client.request(ECHO, text)), Long.MAX_VALUE);
    } finally {
      released.set(true);
    }
    assertEquals(null, replies.awaitEnd());
    assertEquals(texts, List.copyOf(replies.values));
  }

  private RdmaClient client(ClientBuilder builder) {
    return rig.watch(builder.to(server.address().toString()));
  }

  private static Set<Loop> loopsOf(List<? extends RdmaEndpoint> endpoints) {
    return endpoints.stream()
        .flatMap(endpoint -> endpoint.transport().loops().stream())
        .collect(Collectors.toSet());
  }
}
