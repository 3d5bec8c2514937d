package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#all")
class LifecycleTest extends RigTest {
  LifecycleTest(Setup setup) {
    super(setup);
  }

  @Test
  void closingAtBothEndsAtOnceDeliversAllThatWasAccepted() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    CompletableFuture<Void> clientReady = new CompletableFuture<>();
    CompletableFuture<Void> serverReady = new CompletableFuture<>();
    pair.client().submit(c -> offerAndClose(c, clientReady, serverReady));
    pair.server().submit(c -> offerAndClose(c, serverReady, clientReady));
    pair.client().assertClosedCleanly();
    pair.server().assertClosedCleanly();
    assertArrayEquals(bytes(20_000), pair.client().messages.remove().bytes());
    assertArrayEquals(bytes(20_000), pair.server().messages.remove().bytes());
    assertEquals(OfferResult.CLOSED, pair.client().call(c -> Probe.offer(c, 1, bytes(1))));
    Rig.awaitEmpty(pair.clientSide());
    Rig.awaitEmpty(pair.serverSide());
  }

  @Test
  void aClientThatSendsAndClosesAtOnceIsHeard() {
    Probe server = new Probe();
    Probe client =
        new Probe() {
          @Override
          public void onConnected(Connection connection) {
            assertEquals(OfferResult.ACCEPTED, offer(connection, 1, bytes(10)));
            connection.close();
          }
        };
    Listener listener = rig.transport().listen(rig.newAddress(), server);
    rig.transport().connect(listener.address().toString(), client);
    client.assertClosedCleanly();
    server.assertClosedCleanly();
    assertArrayEquals(bytes(10), server.receive().bytes());
  }

  @Test
  void closingBeforeItIsEstablishedEndsItOnce() {
    Transport serverSide = rig.transport();
    Listener listener = serverSide.listen(rig.newAddress(), new Probe());
    Transport clientSide = rig.transport();
    Probe client = new Probe();
    Connection connection = clientSide.connect(listener.address().toString(), client);
    connection.close();
    connection.close();
    client.assertClosedCleanly();
    assertFalse(connection.isOpen());
    Rig.awaitEmpty(clientSide);
    assertEquals(0, client.strays.get());
  }

  @Test
  void anAbortTellsThePeerWhyWhileAClaimWaitsBehindAWrite() {
    Rig.Pair pair = rig.pair();
    // On an adapter a connection has one buffer until it has needed more.
    pair.client().send(1, bytes(64 << 10));
    pair.server().receive();
    Await.until(
        "the pool has grown",
        () ->
            pair.clientSide().count(Counter.SEND_BUFFERS)
                > 1 + pair.clientSide().count(Counter.SEND_BUFFERS_IN_USE));
    Region source = pair.clientSide().allocate(8);
    Grant target = pair.server().grant(pair.serverSide().allocate(8), 0, 8, Access.READ_WRITE, 1);
    pair.client()
        .call(
            c -> {
              assertEquals(OfferResult.ACCEPTED, c.write(target.remote(), 0, source, 0, 8, 2));
              assertEquals(OfferResult.ACCEPTED, Probe.offer(c, 1, new byte[c.maxClaimBytes()]));
              assertEquals(OfferResult.ACCEPTED, c.tryClaim(1, 8, new Claim()));
              c.abort(new RdmaException(Reason.REJECTED, "no more"));
              return c;
            });
    pair.server().assertFailed(Reason.REJECTED, "no more");
    assertEquals(0, pair.server().messages.size());
  }

  @Test
  void anAbortTellsThePeerWhyAsText() {
    Rig.Pair pair = rig.pair();
    pair.server().connection().abort(new RdmaException(Reason.REJECTED, "bad\ntoken\033[2J"));
    pair.client().assertFailed(Reason.REJECTED, "bad\\u000atoken\\u001b[2J");
    pair.server().assertFailed(Reason.REJECTED, "token");
  }

  @Test
  void aHandlerThatThrowsEndsItsConnectionAndNoOther() {
    Transport serverSide = rig.transport();
    Transport clientSide = rig.transport();
    Rig.Pair healthy = rig.connect(clientSide, new Probe(), serverSide, new Probe());
    Probe thrower =
        new Probe() {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            throw new ArithmeticException("secret");
          }
        };
    Rig.Pair doomed = rig.connect(clientSide, new Probe(), serverSide, thrower);
    doomed.client().send(1, bytes(1));
    doomed.client().assertFailed(Reason.HANDLER_FAILED, "see error");
    assertEquals("secret", thrower.failure().getCause().getMessage());
    healthy.client().send(1, bytes(2));
    assertArrayEquals(bytes(2), healthy.server().receive().bytes());
  }

  @Test
  void anAddressIsRefusedWhileInUseAndHasNoListenerAfter() {
    Transport transport = rig.transport();
    Listener listener = transport.listen(rig.newAddress(), new Probe());
    String address = listener.address().toString();
    assertEquals(
        Reason.ADDRESS_IN_USE,
        assertThrows(RdmaException.class, () -> transport.listen(address, new Probe())).reason());
    listener.close();
    Probe client = new Probe();
    transport.connect(address, client);
    assertEquals(Reason.NO_LISTENER, client.failure().reason());
    assertEquals(
        Reason.BAD_ADDRESS,
        assertThrows(RdmaException.class, () -> transport.connect("shm:/", client)).reason());
  }

  @Test
  void aConnectionPastTheLimitIsRejectedByName() {
    Transport serverSide = rig.transport(b -> b.maxConnections(1));
    Probe server = new Probe();
    String address = serverSide.listen(rig.newAddress(), server).address().toString();
    Transport clientSide = rig.transport();
    Probe first = new Probe();
    Probe second = new Probe();
    Probe third = new Probe();
    clientSide.connect(address, first);
    server.connection();
    clientSide.connect(address, second);
    second.assertFailed(Reason.LIMIT_REACHED, "maxConnections");
    first.connection().close();
    Rig.awaitEmpty(serverSide);
    clientSide.connect(address, third);
    assertTrue(third.connection().isOpen());
  }

  @Test
  @Tag("host")
  void aBlockedPeerTimesOutAndIsNotItselfFooled() {
    Rig.Pair pair =
        rig.connect(
            rig.transport(b -> b.heartbeatTimeout(Duration.ofMillis(300))),
            new Probe(),
            rig.transport(),
            new Probe());
    CompletableFuture<Void> resume = new CompletableFuture<>();
    pair.server().connection().execute(resume::join);
    try {
      pair.client().assertFailed(Reason.TIMED_OUT, "heartbeatTimeout");
    } finally {
      resume.complete(null);
    }
    assertEquals(Reason.CONNECTION_LOST, pair.server().failure().reason());
  }

  @Test
  void aCloseThatCannotDrainFailsAtItsDeadline() {
    Rig.Pair pair =
        rig.connect(
            rig.transport(b -> b.closeTimeout(Duration.ofMillis(50))),
            new Probe(),
            rig.transport(),
            new Probe());
    CompletableFuture<Void> blocked = new CompletableFuture<>();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    pair.server().connection().execute(() -> meet(blocked, resume));
    try {
      Probe.get(blocked);
      pair.client().connection().close();
      pair.client().assertFailed(Reason.TIMED_OUT, "closeTimeout");
    } finally {
      resume.complete(null);
    }
    assertNull(pair.server().messages.peek());
    Rig.awaitEmpty(pair.clientSide());
    Await.until("the server notices", pair.server().closed::isDone);
  }

  private static OfferResult offerAndClose(
      Connection connection, CompletableFuture<Void> mine, CompletableFuture<Void> theirs) {
    OfferResult result = Probe.offer(connection, 1, bytes(20_000));
    if (result == OfferResult.ACCEPTED) {
      meet(mine, theirs);
      connection.close();
    }
    return result;
  }

  private static void meet(CompletableFuture<Void> mine, CompletableFuture<Void> theirs) {
    mine.complete(null);
    Probe.get(theirs);
  }
}
