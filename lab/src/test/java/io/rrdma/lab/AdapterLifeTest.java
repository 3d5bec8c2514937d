package io.rrdma.lab;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.Access;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Region;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A connection's life with the default settings, and what the adapter sees of it. */
@Tag("stand-in")
class AdapterLifeTest {
  private final Map<String, Long> before = StandIn.held();
  private final Transport clientSide = Transport.builder().build();
  private final Transport serverSide = Transport.builder().build();
  private final DrivenEnd client = new DrivenEnd();
  private final DrivenEnd server = new DrivenEnd();

  @BeforeEach
  void connect() {
    Listener listener = serverSide.listen(Lab.ENGINE.newAddress(), server);
    StandIn.set("loop_calls", 0); // A loop opens its listener itself.
    StandIn.set("overruns", 0);
    clientSide.connect(listener.address().toString(), client);
    DrivenEnd.await(client.connected);
    DrivenEnd.await(server.connected);
  }

  @AfterEach
  void nothingIsLeftAndNoQueueOverran() {
    StandIn.set("late", 0);
    clientSide.close();
    serverSide.close();
    Await.until(
        "the adapter holds no more than " + before,
        () -> before.entrySet().stream().allMatch(e -> StandIn.fact(e.getKey()) <= e.getValue()));
    assertEquals(0, StandIn.fact("overruns"));
  }

  @Test
  void messagesOnBothSidesOfEveryInlineLimitArriveWholeThoughTheAdapterReadsThemLate() {
    StandIn.set("late", 1);
    for (DrivenEnd from : List.of(client, server)) {
      DrivenEnd to = from == client ? server : client;
      for (int length = 0; length <= 300; length++) {
        from.send(bytes(length));
        from.send(bytes(length * 67));
      }
      for (int length = 0; length <= 300; length++) {
        assertArrayEquals(bytes(length), to.receive());
        assertArrayEquals(bytes(length * 67), to.receive());
      }
    }
  }

  @Test
  void readsAndWritesOfEverySizeMoveTheirBytes() {
    for (int length : new int[] {1, 32, 33, 96, 97, 256, 257, 8192, (3 << 20) + 5}) {
      try (Region source = filled(serverSide, length);
          Region local = clientSide.allocate(length);
          Region sink = serverSide.allocate(length)) {
        Grant from = grant(source, Access.READ);
        Grant to = grant(sink, Access.WRITE);
        assertEquals(
            (long) length, client.perform(c -> c.read(from.remote(), 0, local, 0, length, 1)));
        client.perform(c -> c.write(to.remote(), 0, local, 0, length, 2));
        assertArrayEquals(bytes(length), sink.memory().toArray(JAVA_BYTE));
        server.revoke(from);
        server.revoke(to);
      }
    }
  }

  @Test
  void aRevokedGrantStaysDeadWhenItsMemoryIsGrantedAgain() {
    Region source = filled(serverSide, 64);
    Region local = clientSide.allocate(64);
    Grant first = grant(source, Access.READ);
    client.perform(c -> c.read(first.remote(), 0, local, 0, 1, 2));
    server.revoke(first);
    var _ = grant(source, Access.READ);
    assertThrows(
        RdmaException.class, () -> client.perform(c -> c.read(first.remote(), 0, local, 0, 64, 4)));
    assertArrayEquals(new byte[63], local.memory().asSlice(1).toArray(JAVA_BYTE));
  }

  @Test
  void noLoopMakesABlockingCallFromSetUpToTeardown() {
    Region source = filled(serverSide, 64);
    Region local = clientSide.allocate(64);
    Grant grant = grant(source, Access.READ);
    client.perform(c -> c.read(grant.remote(), 0, local, 0, 64, 1));
    server.revoke(grant);
    client.onLoop(
        c -> {
          c.close();
          return c;
        });
    assertEquals(Optional.empty(), DrivenEnd.await(client.closed));
    assertEquals(Optional.empty(), DrivenEnd.await(server.closed));
    Await.until("the queue pairs are gone", () -> StandIn.fact("qps") <= before.get("qps"));
    assertEquals("", StandIn.loopCalls());
  }

  @Test
  void aPortWithoutAListenerIsNamedAsSuch() {
    DrivenEnd stray = new DrivenEnd();
    clientSide.connect("rdma://" + Lab.HOST + ":7471", stray);
    RdmaException failure = DrivenEnd.await(stray.closed).orElseThrow();
    assertEquals(RdmaException.Reason.NO_LISTENER, failure.reason(), failure::getMessage);
    assertTrue(failure.getMessage().contains("7471"), failure::getMessage);
  }

  private Grant grant(Region region, Access access) {
    return (Grant) server.perform(c -> region.grant(c, 0, region.memory().byteSize(), access, 0));
  }

  private static Region filled(Transport transport, int length) {
    Region region = transport.allocate(length);
    region.memory().copyFrom(MemorySegment.ofArray(bytes(length)));
    return region;
  }

  private static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }
}
