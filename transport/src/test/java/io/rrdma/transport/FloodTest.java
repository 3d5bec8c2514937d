package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Many peers send at once, and more than a shared receive queue holds at first. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class FloodTest extends RigTest {
  private static final int PEERS = 8;
  private static final int FIRST_BUFFERS = 64;
  private static final int MESSAGES = 30;

  // So many connections make Soft-RoCE share its receives too.
  private final Transport server = rig.transport(b -> b.maxConnections(513).maxWindowBytes(0));
  private final Transport clients = rig.transport(b -> b.maxConnections(513).window(4));
  private final List<Rig.Pair> pairs =
      Stream.generate(() -> rig.connect(clients, new Probe(), server, new Probe()))
          .limit(PEERS)
          .toList();

  FloodTest(Setup setup) {
    super(setup);
  }

  @Test
  void allArrivesAfterTheLoopWasHeldAndOnlySharedReceivesGrowAndShrink() {
    boolean shares = server.dump().contains("features=5");
    long before = server.count(Counter.REGISTERED_BYTES);
    flood(PEERS + (shares ? FIRST_BUFFERS : PEERS));
    for (Rig.Pair pair : pairs) {
      for (int i = 0; i < MESSAGES; i++) {
        Probe.Message message = pair.server().receive();
        assertEquals(i, message.stream());
        assertArrayEquals(bytes(8000), message.bytes());
      }
    }
    if (shares) {
      Await.until("it has grown", () -> server.count(Counter.REGISTERED_BYTES) > before);
    }
    Rig.Pair trickle = pairs.getFirst();
    Await.until(
        "it has its first size",
        () -> {
          for (int i = 0; i < 8; i++) {
            trickle.client().send(1, bytes(8));
            trickle.server().receive();
          }
          // A heartbeat's tick may have taken the connections' own buffers too.
          return server.count(Counter.REGISTERED_BYTES) <= before;
        });
  }

  private void flood(int sends) {
    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    Runnable hold =
        () -> {
          held.complete(null);
          resume.join();
        };
    assertTrue(pairs.getFirst().server().connection().execute(hold));
    try {
      Probe.get(held);
      for (Rig.Pair pair : pairs) {
        for (int i = 0; i < MESSAGES; i++) {
          pair.client().send(i, bytes(8000));
        }
      }
      Await.until("they have sent", () -> clients.count(Counter.SENDS) > sends);
    } finally {
      resume.complete(null);
    }
  }
}
