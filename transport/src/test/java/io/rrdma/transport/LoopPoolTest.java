package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("host")
class LoopPoolTest {
  private record Ends(Probe client, Probe server, String address) {
    void assertWorks() {
      client.send(1, Probe.bytes(100_000));
      assertArrayEquals(Probe.bytes(100_000), server.receive().bytes());
    }
  }

  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final List<Transport> transports = new ArrayList<>();
  private LoopPool pool = pool(1);

  @AfterEach
  void everyLoopEnds() {
    transports.forEach(Transport::close);
    Await.until("the threads end", () -> threads.stream().noneMatch(Thread::isAlive));
  }

  @Test
  void loopsStartWhenNeededKeepServersFromClientsAndEndWithTheirLastTransport() {
    pool = pool(2);
    assertEquals(0, threads.size());
    Transport server = open(1, true);
    assertEquals(1, threads.size());
    Transport one = open(1, false);
    Transport two = open(1, false);
    assertEquals(one.loops(), two.loops());
    assertNotEquals(server.loops(), one.loops());
    assertEquals(server.loops(), open(1, true).loops());

    one.close();
    assertTrue(threads.get(1).isAlive());
    two.close();
    assertFalse(threads.get(1).isAlive());
    assertEquals(2, open(3, false).loops().size());
    assertEquals(3, threads.size());
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void closingOneTransportEndsItsOwnConnectionsListenersAndRegionsAlone(String engine) {
    Transport closing = open(1, true);
    Transport staying = open(1, true);
    Transport calling = open(1, false);
    Ends lost = connect(calling, closing, engine);
    Ends kept = connect(calling, staying, engine);
    Region region = closing.allocate(64);
    lost.server.grant(region, 0, 64, Access.READ, 1);
    assertEquals(1, closing.count(Counter.CONNECTIONS));

    closing.close();
    lost.client.assertClosedCleanly();
    assertTrue(lost.server.closed.isDone());
    Await.until("the region is freed", () -> !region.memory().scope().isAlive());
    assertThrows(RdmaException.class, () -> closing.connect(kept.address, new Probe()));
    staying.listen(lost.address, new Probe()).close();
    kept.assertWorks();
    assertEquals(1, staying.count(Counter.MESSAGES_RECEIVED));
    assertEquals(0, calling.count(Counter.MESSAGES_RECEIVED));
  }

  @Test
  void eachTransportHasItsOwnLimitOfConnections() {
    Transport server = open(1, true);
    Transport full = pool.open(1, 1, false);
    transports.add(full);
    Ends first = connect(full, server, "shm");
    Probe refused = new Probe();
    full.connect(first.address, refused);
    refused.assertFailed(Reason.LIMIT_REACHED, "maxConnections");
    connect(open(1, false), server, "shm").assertWorks();
  }

  @Test
  void aLoopThatFailsEndsItsTransportsOnEveryLoopAndNoOtherAndIsReplaced() {
    pool = pool(2);
    Transport server = open(1, true);
    Transport narrow = open(1, false);
    Transport wide = open(2, true);
    Ends doomed = connect(narrow, server, "shm");
    Ends spanning = connect(server, wide, "shm");
    Ends spared = connect(server, server, "shm");
    try (var _ = new CapturedLog(Transport.class)) {
      BrokenLoops.breakLoopOf(doomed.client.connection());
      doomed.client.failure();
      spanning.server.failure();
      narrow.close();
      wide.close();
    }
    RdmaException refusal = assertThrows(RdmaException.class, () -> wide.allocate(1));
    assertTrue(refusal.getMessage().contains("cannot go on"), refusal.getMessage());
    spared.assertWorks();
    connect(open(1, false), server, "shm").assertWorks();
    assertEquals(3, threads.size());
  }

  private static Ends connect(Transport from, Transport to, String engine) {
    Probe client = new Probe();
    Probe server = new Probe();
    String address = to.listen(TestEngine.parse(engine).newAddress(), server).address().toString();
    from.connect(address, client);
    client.connection();
    server.connection();
    return new Ends(client, server, address);
  }

  private Transport open(int loops, boolean serves) {
    transports.add(pool.open(loops, 16, serves));
    return transports.getLast();
  }

  private LoopPool pool(int mostLoops) {
    return LoopPool.of(
        mostLoops,
        task -> {
          threads.add(Thread.ofPlatform().daemon().unstarted(task));
          return threads.getLast();
        });
  }
}
