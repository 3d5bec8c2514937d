package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.testing.Await.PATIENCE;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.transport.Transport;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A server with default settings in a small heap, which exits if that heap ever runs out. */
@Tag("host")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SmallHeapTest {
  private static final Route<Long, Long> LIVE = Route.of("live", Codec.int64(), Codec.int64());
  private static final int HEAP_BYTES = 128 << 20;

  private final Child server =
      new Child(
          Child.java("-Xmx" + HEAP_BYTES, "-XX:-UseSerialGC", "-XX:+UseG1GC").stream()
              .map(word -> word.replace(ChildMain.class.getName(), SmallHeapTest.class.getName()))
              .toList());
  private final String address = server.await("at ");
  private final Transport transport = RdmaFlux.transportBuilder().build();

  public static void main(String[] args) {
    RdmaServer server =
        RdmaServer.builder()
            .onRequest(ECHO, Mono::just)
            .onRequest(NEVER, _ -> Mono.never())
            .onRequest(MIRROR, bytes -> Mono.just(bytes).delayElement(Duration.ofMillis(20)))
            .onRequest(LIVE, _ -> Mono.fromCallable(SmallHeapTest::liveBytes))
            .bind("iwarp://127.0.0.1:0")
            .block();
    System.out.println("at " + server.address());
    server.onClose().block();
  }

  private static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  @AfterAll
  void stop() {
    transport.close();
    server.close();
  }

  @Test
  void manyClientsWithALargeCallEachPassOrMeetALimit() {
    List<RdmaClient> clients = Stream.generate(this::client).limit(100).toList();
    Flux.fromIterable(clients).flatMap(RdmaClient::connect).blockLast(PATIENCE);
    byte[] large = new byte[1 << 20];
    Set<String> outcomes =
        Flux.fromIterable(clients)
            .flatMap(client -> outcome(client.request(MIRROR, large)).repeat(1))
            .collect(toSet())
            .block(PATIENCE);
    assertEquals(Set.of("ok", "LIMIT_REACHED"), outcomes);
    assertEquals("ok", outcome(client().request(MIRROR, large)).block(PATIENCE));
    clients.forEach(RdmaClient::close);
  }

  @Test
  void metadataTakesNoMoreHeapThanIsCounted() {
    try (RdmaClient client = client()) {
      long before = client.request(LIVE, 0L).block(PATIENCE);
      Caller caller = client;
      for (int i = 0; i < 1500; i++) {
        caller = caller.withMetadata("k" + i, "v");
      }
      for (int i = 0; i < 800; i++) {
        caller.request(NEVER, "").onErrorComplete().subscribe();
      }
      long held = client.request(LIVE, 0L).block(PATIENCE) - before;
      assertTrue(held < 1.5 * HEAP_BYTES / 16, held + " bytes are held");
    }
  }

  private RdmaClient client() {
    return RdmaClient.builder().transport(transport).to(address);
  }

  private static Mono<String> outcome(Mono<?> call) {
    return call.thenReturn("ok")
        .onErrorResume(CallException.class, e -> Mono.just(e.reason().name()));
  }
}
