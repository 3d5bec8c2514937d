package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SharedReceiveQueue;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The shared receive queue, on shm's verbs as an adapter that retries. */
@Tag("host")
class SharedReceivesTest extends RigTest {
  private static final long FIRST_BYTES = 512 << 10;

  private final FaultyEngine adapter = new FaultyEngine("shm").asAdapter(false);

  SharedReceivesTest() {
    super(new Setup(TestEngine.parse("shm"), Threading.SHARED));
    adapter.lockableBytes = 1 << 20; // Crowded from the start, and with nothing to spare.
  }

  @Test
  void quietConnectionsLockNothingAndLargeMessagesStillPass() {
    Transport server = server(b -> b.heartbeatTimeout(Duration.ofSeconds(2)));
    Transport clients = rig.transport();
    List<Probe> ends =
        Stream.generate(() -> rig.connect(clients, new Probe(), server, new Mirror()).client())
            .limit(20)
            .toList();
    ends.forEach(end -> bounce(end, 64));
    assertEquals(FIRST_BYTES, server.count(Counter.REGISTERED_BYTES));
    assertEquals(1, server.count(Counter.REGISTRATIONS));

    for (int round = 0; round < 2; round++) {
      long before = server.count(Counter.REGISTRATIONS);
      ends.forEach(end -> bounce(end, 100_000));
      assertTrue(server.count(Counter.REGISTRATIONS) >= before + ends.size());
      Await.until("they rest", () -> server.count(Counter.REGISTERED_BYTES) == FIRST_BYTES);
    }
  }

  @Test
  void aMessageThatWaitsForLockedMemoryStopsNoHeartbeatAndIsNotLost() {
    Transport client = rig.transport(b -> b.heartbeatTimeout(Duration.ofSeconds(2)));
    Transport server = server(b -> b);
    Rig.Pair pair = rig.connect(client, new Probe(), server, new Probe());
    adapter.full = true;
    pair.server().send(1, bytes(1000));
    Await.until("it has tried", () -> server.count(Counter.REGISTRATIONS) > 1);
    long heard = client.count(Counter.RECEIVE_COMPLETIONS);
    Await.until("it beats", () -> client.count(Counter.RECEIVE_COMPLETIONS) > heard);
    assertTrue(pair.client().messages.isEmpty());
    adapter.full = false;
    assertArrayEquals(bytes(1000), pair.client().receive().bytes());
  }

  @Test
  void anAtomicOperationWaitsForTheMemoryOfItsResult() {
    Rig.Pair pair = rig.connect(rig.transport(), new Probe(), server(b -> b), new Probe());
    Region counter = pair.clientSide().allocate(8);
    RemoteRegion remote = pair.client().grant(counter, 0, 8, Access.ALL, 1).remote();
    pair.server().submit(c -> c.fetchAndAdd(remote, 0, 5, 2));
    pair.server().submit(c -> c.fetchAndAdd(remote, 0, 5, 3));
    assertEquals(5, pair.server().result(3));
  }

  @Test
  void aWindowGrowsByAPromiseWithinTheBudget() {
    adapter.lockableBytes = 1 << 30;
    Transport server = server(b -> b.window(32));
    Transport client = server(b -> b.window(32));
    Gush sender = new Gush(100_000);
    Gush receiver = new Gush(100_000);
    rig.connect(client, sender, server, receiver);
    sender.start();
    Await.until(
        "both have grown",
        () -> server.count(Counter.WINDOW_BYTES) > 0 && client.count(Counter.WINDOW_BYTES) > 0);
    Await.until(
        "the queue has grown", () -> server.count(Counter.REGISTERED_BYTES) > 2 * FIRST_BYTES);
    sender.drainTo(receiver);
    assertTrue(server.count(Counter.WINDOW_BYTES) <= 4 * 32 * (8 << 10));
    Await.until(
        "both have shrunk",
        () -> server.count(Counter.WINDOW_BYTES) + client.count(Counter.WINDOW_BYTES) == 0);

    sender.connection().close();
    Await.until("the grown queue is freed", () -> server.count(Counter.REGISTERED_BYTES) == 0);
    bounce(rig.connect(client, new Probe(), server, new Mirror()).client(), 1000);
  }

  /** The device removes a destroyed queue pair's completions, and with them their buffers. */
  @Test
  void connectionsThatEndWithSendsUnreadLoseNoBuffer() {
    Transport server = server(b -> b);
    Transport clients = rig.transport();
    Probe lasting = rig.connect(clients, new Probe(), server, new Mirror()).client();
    for (int i = 0; i < 30; i++) {
      Probe rude =
          new Probe() {
            @Override
            public void onMessage(Connection c, int stream, DirectBuffer from, int at, int length) {
              c.abort(new RdmaException(Reason.REJECTED, "enough"));
            }
          };
      Gush sender = new Gush(8000);
      rig.connect(clients, sender, server, rude);
      sender.start();
      rude.assertFailed(Reason.REJECTED, "enough");
      sender.failure();
    }
    bounce(lasting, 1 << 20);
    assertEquals(1, adapter.open.stream().filter(SharedReceiveQueue.class::isInstance).count());
  }

  private Transport server(UnaryOperator<TransportBuilder> settings) {
    return rig.transport(b -> settings.apply(b).engines(() -> List.of(adapter)));
  }

  private static void bounce(Probe end, int length) {
    end.send(1, bytes(length));
    assertArrayEquals(bytes(length), end.receive().bytes());
  }
}
