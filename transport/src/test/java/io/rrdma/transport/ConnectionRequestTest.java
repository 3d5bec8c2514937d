package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.agrona.DirectBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A listener whose application answers each request. */
class ConnectionRequestTest {
  private final Queue<ConnectionRequest> requests = new ConcurrentLinkedQueue<>();

  @ParameterizedTest
  @MethodSource("io.rrdma.testing.TestEngine#all")
  void eachRequestGoesWhereItsAnswerSays(TestEngine engine) {
    try (Transport listening = build(engine).build();
        Transport other = build(engine).maxConnections(1).build();
        Transport clients = build(engine).build()) {
      String address =
          listening.listenForRequests(engine.newAddress(), requests::add).address() + "";
      for (Transport taker : new Transport[] {other, listening}) {
        Outcome client = new Outcome();
        Outcome server = new Outcome();
        Connection calling = clients.connect(address, client);
        ConnectionRequest request = next();
        Connection accepted = taker.accept(request, server);
        Await.until("both ends", () -> client.connected && server.connected);
        assertEquals(taker.nextLoop(), accepted.loop());
        assertEquals(1, taker.count(Counter.CONNECTIONS));
        assertEquals(request.remoteAddress(), accepted.remoteAddress());
        assertNotNull(calling.localAddress());
        assertThrows(IllegalStateException.class, () -> taker.accept(request, server));
      }

      Outcome rejected = new Outcome();
      clients.connect(address, rejected);
      next().reject(new RdmaException(Reason.QUEUE_FULL, "Not now"));
      assertEquals(Reason.QUEUE_FULL, rejected.cause().reason());
      assertTrue(rejected.cause().getMessage().endsWith("Not now"));

      Outcome tooMany = new Outcome();
      Outcome full = new Outcome();
      clients.connect(address, tooMany);
      other.accept(next(), full);
      assertEquals(Reason.LIMIT_REACHED, tooMany.cause().reason());
      assertEquals(Reason.LIMIT_REACHED, full.cause().reason());
    }
  }

  private static TransportBuilder build(TestEngine engine) {
    return Transport.builder().adapterTestMode(engine.adapterTestMode());
  }

  private ConnectionRequest next() {
    Await.until("a request", () -> !requests.isEmpty());
    return requests.remove();
  }

  private static final class Outcome implements ConnectionHandler {
    volatile boolean connected;
    private volatile RdmaException cause;

    @Override
    public void onConnected(Connection connection) {
      connected = true;
    }

    @Override
    public void onMessage(
        Connection from, int stream, DirectBuffer bytes, int offset, int length) {}

    @Override
    public void onClosed(Connection connection, RdmaException why) {
      cause = why;
    }

    RdmaException cause() {
      Await.until("a failure", () -> cause != null);
      return cause;
    }
  }
}
