package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Connects, calls, reads and closes, with the nth post, completion, registration or allocation
 * failing, for every n. Nothing may hang, leak, end twice or be lost unnoticed.
 */
@Tag("host")
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class FailingDeviceTest {
  private static final int REQUEST_BYTES = 1500;
  private static final int BLOCK_BYTES = 4096;
  private static final int BURST = 8;

  @Parameter String scheme;

  @ParameterizedTest
  @EnumSource
  void everyFailureEndsCleanly(FaultyEngine.Kind kind) throws InterruptedException {
    int nth = 1;
    while (run(new FaultyEngine(scheme, kind, nth), Threading.SHARED)) {
      nth++;
    }
    assertTrue(nth > 4, "the scenario made only " + nth + " such calls");
  }

  @ParameterizedTest
  @EnumSource(names = {"REGISTRATION", "ALLOCATION"})
  void everyFailureOfAnAdaptersControlCallsEndsCleanly(FaultyEngine.Kind kind)
      throws InterruptedException {
    int nth = 1;
    while (run(new FaultyEngine(scheme, kind, nth).asAdapter(true), Threading.DEDICATED)) {
      nth++;
    }
    assertTrue(nth > 4, "the scenario made only " + nth + " such calls");
  }

  @Test
  void nothingIsDeliveredAfterAReceiveThatFailed() {
    for (int nth = 1; nth <= 2 * BURST; nth++) {
      FaultyEngine engine = new FaultyEngine(scheme, FaultyEngine.Kind.COMPLETION, nth);
      Probe server = new Probe();
      Probe client =
          new Probe() {
            @Override
            public void onConnected(Connection connection) {
              super.onConnected(connection);
              for (int stream = 0; stream < BURST; stream++) { // A send each, in one chain.
                connection.offer(stream, new UnsafeBuffer(new byte[200]), 0, 200);
              }
              connection.close();
            }
          };
      try (Rig rig = new Rig(new Setup(TestEngine.parse(scheme), Threading.SHARED))) {
        Transport serverSide =
            rig.transport(b -> b.bufferBytes(256).engines(() -> List.of(engine)));
        String address = serverSide.listen(rig.newAddress(), server).address().toString();
        rig.transport().connect(address, client);
        Probe.get(client.closed);
        Rig.awaitEmpty(serverSide);
      }
      assertEquals(
          IntStream.range(0, server.messages.size()).boxed().toList(),
          server.messages.stream().map(message -> message.stream()).toList());
      assertTrue(engine.hasStruck() || server.messages.size() == BURST);
    }
  }

  /** Returns whether the fault struck. */
  private static boolean run(FaultyEngine engine, Threading threading) throws InterruptedException {
    Client client;
    Server server;
    try (Rig rig = new Rig(new Setup(TestEngine.parse(engine.scheme()), threading))) {
      Transport serverSide = rig.transport(b -> Rig.smallest(b).engines(() -> List.of(engine)));
      Transport clientSide = rig.transport(b -> Rig.smallest(b).engines(() -> List.of(engine)));
      server = new Server(serverSide.allocate(BLOCK_BYTES));
      client = new Client(clientSide.allocate(BLOCK_BYTES));
      server.block.memory().copyFrom(MemorySegment.ofArray(bytes(BLOCK_BYTES)));
      clientSide.connect(serverSide.listen(rig.newAddress(), server).address().toString(), client);
      boolean clean = Probe.get(client.closed).isEmpty();
      Rig.awaitEmpty(clientSide);
      Rig.awaitEmpty(serverSide);
      Await.until("the server is told", () -> server.connected.isDone() == server.closed.isDone());
      assertEquals(client.reading, client.token(1).isDone());
      assertEquals(server.granting, server.token(1).isDone());
      if (clean || !engine.hasStruck()) {
        assertEquals(BLOCK_BYTES, client.result(1));
        assertArrayEquals(bytes(BLOCK_BYTES), client.block.memory().toArray(JAVA_BYTE));
      }
      client.block.close();
      server.block.close();
    }
    assertEquals(0, client.strays.get() + server.strays.get());
    assertEquals(Set.of(), engine.open);
    assertFalse(client.block.memory().scope().isAlive() || server.block.memory().scope().isAlive());
    return engine.hasStruck();
  }

  private abstract static class End extends Probe {
    final Region block;

    End(Region block) {
      this.block = block;
    }

    @Override
    public void onFailure(Connection connection, long token, RdmaException cause) {
      super.onFailure(connection, token, cause);
      connection.abort(cause);
    }
  }

  private static final class Client extends End {
    volatile boolean reading;

    Client(Region block) {
      super(block);
    }

    @Override
    public void onConnected(Connection connection) {
      super.onConnected(connection);
      send(1, bytes(REQUEST_BYTES));
    }

    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
      RemoteRegion remote = RemoteRegion.decode(buffer, offset);
      reading = c.read(remote, 0, block, 0, BLOCK_BYTES, 1) == OfferResult.ACCEPTED;
    }

    @Override
    public void onCompletion(Connection connection, long token, long result) {
      super.onCompletion(connection, token, result);
      connection.close();
    }
  }

  private static final class Server extends End {
    volatile boolean granting;

    Server(Region block) {
      super(block);
    }

    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
      super.onMessage(c, stream, buffer, offset, length);
      if (!Arrays.equals(bytes(REQUEST_BYTES), messages.remove().bytes())) {
        strays.incrementAndGet();
      }
      granting = block.grant(c, 0, BLOCK_BYTES, Access.READ, 1) == OfferResult.ACCEPTED;
    }

    @Override
    public void onGranted(Connection connection, long token, Grant grant) {
      super.onGranted(connection, token, grant);
      byte[] answer = new byte[RemoteRegion.BYTES];
      grant.remote().encode(new UnsafeBuffer(answer), 0);
      send(1, answer);
    }
  }
}
