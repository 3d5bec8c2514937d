package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class LoopsTest extends RigTest {
  LoopsTest(Setup setup) {
    super(setup);
  }

  @Test
  void aTriggerRunsItsTaskOnTheLoopEvenIfTheCommandRingIsFull() {
    Listener listener = rig.transport(b -> b).listen(rig.newAddress(), (_, _, _, _, _) -> {});
    Connection connection =
        rig.transport(b -> b.commandSlots(2)).connect(listener.address().toString(), new Probe());
    Await.until("it is open", connection::isOpen);
    CompletableFuture<Boolean> held = new CompletableFuture<>();
    CompletableFuture<Boolean> freed = new CompletableFuture<>();
    CompletableFuture<Boolean> ranInLoop = new CompletableFuture<>();
    connection.trigger(() -> assertTrue(held.complete(true) && freed.join())).run();
    held.join();
    Await.until("the ring is full", () -> !connection.execute(() -> {}));
    connection.trigger(() -> ranInLoop.complete(connection.inLoop())).run();
    freed.complete(true);
    assertTrue(ranInLoop.join());
    assertFalse(connection.inLoop());
  }

  @Test
  void connectionsAreSpreadOverTheLoops() {
    Set<Thread> serving = ConcurrentHashMap.newKeySet();
    Listener listener =
        rig.transport(b -> b.loops(3))
            .listen(
                rig.newAddress(),
                (c, stream, buffer, offset, length) -> {
                  serving.add(Thread.currentThread());
                  c.offer(stream, buffer, offset, length);
                });
    Transport clientSide = rig.transport(b -> b.loops(3));
    for (int i = 0; i < 3; i++) {
      Probe client = new Probe();
      clientSide.connect(listener.address().toString(), client);
      client.send(i, bytes(10));
      assertArrayEquals(bytes(10), client.receive().bytes());
    }
    assertEquals(3, serving.size());
  }

  @Test
  @Tag("host")
  void oneLoopServesAThousandConnectionsFromASmallPool() {
    int count = 1000;
    AtomicInteger answers = new AtomicInteger();
    Transport serverSide = rig.transport(b -> Rig.smallest(b).maxConnections(count));
    Transport clientSide = rig.transport(b -> Rig.smallest(b).maxConnections(count));
    String address = serverSide.listen(rig.newAddress(), Connection::offer).address().toString();
    ConnectionHandler asker =
        new Probe() {
          @Override
          public void onConnected(Connection connection) {
            onWritable(connection);
          }

          @Override
          public void onWritable(Connection connection) {
            offer(connection, 1, bytes(8));
          }

          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            answers.incrementAndGet();
          }
        };
    for (int i = 1; i <= count; i++) {
      clientSide.connect(address, asker);
      if (i % 4 == 0) {
        int asked = i;
        Await.until("each is answered", () -> answers.get() == asked);
      }
    }
    assertEquals(count, serverSide.count(Counter.CONNECTIONS));
    assertTrue(serverSide.count(Counter.SEND_BUFFERS) <= 64);
    assertEquals(count, serverSide.dump().lines().filter(line -> line.contains("OPEN")).count());
  }

  @Test
  void aFullCommandRingRefusesAndLosesNothingThatItTook() {
    Rig.Pair pair = rig.pair(b -> b.commandSlots(8));
    Connection connection = pair.client().connection();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    List<Integer> ran = new ArrayList<>();
    List<Integer> accepted = new ArrayList<>();
    assertTrue(connection.execute(resume::join));
    for (int i = 0; i < 20; i++) {
      int number = i;
      if (connection.execute(() -> ran.add(number))) {
        accepted.add(i);
      }
    }
    connection.close();
    resume.complete(null);
    pair.client().assertClosedCleanly();
    assertTrue(accepted.size() < 8);
    assertEquals(accepted, ran);
  }

  @Test
  void closingATransportDrainsItAndRefusesLaterCalls() {
    Rig.Pair pair = rig.pair();
    Transport closed = pair.clientSide();
    Region region = closed.allocate(64);
    pair.client().grant(region, 0, 64, Access.READ, 1);
    pair.client().send(1, bytes(300_000));
    closed.close();
    pair.client().assertClosedCleanly();
    assertArrayEquals(bytes(300_000), pair.server().receive().bytes());
    assertFalse(region.memory().scope().isAlive());
    assertFalse(pair.client().connection().execute(() -> {}));
    for (Runnable call :
        List.<Runnable>of(
            () -> closed.allocate(1),
            () -> closed.listen(rig.newAddress(), new Probe()),
            () -> closed.connect("shm://any", new Probe()))) {
      assertEquals(Reason.CLOSED, assertThrows(RdmaException.class, call::run).reason());
    }
  }

  @Test
  void aHandlerMayCloseItsOwnTransport() {
    Rig.Pair pair = rig.pair();
    pair.client().connection().execute(pair.clientSide()::close);
    pair.client().assertClosedCleanly();
    pair.server().assertClosedCleanly();
  }

  @Test
  void aPolledTransportBelongsToTheThreadThatPollsIt() {
    Probe client = new Probe();
    Probe server = new Probe();
    Transport polled = Transport.builder().threading(Threading.CALLER).maxConnections(2).build();
    try (polled) {
      Listener listener = Probe.get(elsewhere(() -> polled.listen(rig.newAddress(), server)));
      Connection connection = polled.connect(listener.address().toString(), client);
      while (Probe.offer(connection, 1, bytes(3)) == OfferResult.BACK_PRESSURED) {
        polled.poll(Duration.ofMillis(1));
      }
      assertThrows(IllegalStateException.class, () -> Probe.get(elsewhere(polled::poll)));
      CompletableFuture<Integer> nested =
          CompletableFuture.supplyAsync(polled::poll, connection::execute);
      polled.poll();
      assertThrows(IllegalStateException.class, () -> Probe.get(nested));
    }
    assertArrayEquals(bytes(3), server.receive().bytes());
    client.assertClosedCleanly();
    assertEquals(Reason.CLOSED, assertThrows(RdmaException.class, polled::poll).reason());
    assertThrows(IllegalStateException.class, rig.transport()::poll);
  }

  private static <T> CompletableFuture<T> elsewhere(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, task -> Thread.ofPlatform().start(task));
  }
}
