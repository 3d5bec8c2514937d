package io.rrdma.transport;

import static io.rrdma.transport.RawPeer.frame;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What goes wrong for one connection or one loop stays there, and is told. */
@ParameterizedClass
@MethodSource("io.rrdma.transport.Setup#shared")
class ContainmentTest extends RigTest {
  ContainmentTest(Setup setup) {
    super(setup);
  }

  @Test
  @Tag("host")
  void aConnectWhoseLocalPortIsTakenIsMadeAgainButNotForEver() {
    FaultyEngine engine = new FaultyEngine(setup.engine().scheme());
    Transport client = rig.transport(builder -> builder.engines(() -> List.of(engine)));
    String address = rig.transport().listen(rig.newAddress(), new Probe()).address().toString();
    Probe lucky = new Probe();
    engine.clashes.set(3);
    client.connect(address, lucky);
    assertTrue(lucky.connection().isOpen());
    Probe unlucky = new Probe();
    engine.clashes.set(4);
    client.connect(address, unlucky);
    unlucky.assertFailed(Reason.ADDRESS_IN_USE, "injected");
  }

  @Test
  void anErrorOnTheLoopEndsItsConnectionWithThatCauseAndNoOther() {
    OutOfMemoryError full = new OutOfMemoryError("made up");
    FaultyEngine engine =
        new FaultyEngine(setup.engine().scheme(), FaultyEngine.Kind.POST, 12).throwing(full);
    Transport faulty = rig.transport(builder -> builder.engines(() -> List.of(engine)));
    Transport other = rig.transport();
    Rig.Pair struck = rig.connect(faulty, new Probe(), other, new Probe());
    Rig.Pair spared = rig.connect(faulty, new Probe(), other, new Probe());
    try (CapturedLog _ = new CapturedLog(Connection.class)) {
      for (int i = 0; i < 12; i++) {
        struck.client().call(connection -> Probe.offer(connection, 1, new byte[8000]));
      }
      struck.client().assertFailed(Reason.LIMIT_REACHED, "made up");
    }
    assertSame(full, struck.client().failure().getCause());
    assertEquals(Reason.LIMIT_REACHED, struck.server().failure().reason());
    spared.client().send(1, new byte[3]);
    assertEquals(3, spared.server().receive().bytes().length);
  }

  @Test
  void aLoopThatCannotGoOnClosesItsListenersAndConnections() {
    CompletableFuture<RdmaException> listenerFailure = new CompletableFuture<>();
    Probe server =
        new Probe() {
          @Override
          public void onListenerFailed(Listener listener, RdmaException cause) {
            listenerFailure.complete(cause);
          }
        };
    Transport broken = rig.transport(builder -> builder.loops(2));
    String address = broken.listen(rig.newAddress(), server).address().toString();
    Probe client = new Probe();
    rig.transport().connect(address, client);
    try (CapturedLog _ = new CapturedLog(Connection.class)) {
      BrokenLoops.breakLoopOf(server.connection());
      assertTrue(Probe.get(listenerFailure).getMessage().contains("made up"));
      server.assertFailed(Reason.DEVICE_FAILED, "cannot go on");
      broken.close();
    }
    client.failure();
    assertThrows(RdmaException.class, () -> broken.connect(address, new Probe()));
    rig.transport().listen(address, new Probe());
  }

  @Test
  void aHandlersExceptionReachesThePeerOnlyAsAnIdOfTheLog() {
    RuntimeException secret = new IllegalStateException("password");
    Probe server =
        new Probe() {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer in, int offset, int length) {
            throw secret;
          }
        };
    Probe client = rig.connect(rig.transport(), new Probe(), rig.transport(), server).client();
    try (CapturedLog log = new CapturedLog(Connection.class)) {
      client.send(1, new byte[1]);
      String told = client.failure().getMessage();
      assertFalse(told.contains("IllegalState") || told.contains("password"), told);
      assertSame(secret, log.errorNamedIn(told));
    }
  }

  @Test
  void anAnnouncedLengthTakesNoMoreRoomThanWhatHasArrived() {
    Transport transport = rig.transport();
    Probe server = new Probe();
    Listener listener = transport.listen(rig.newAddress(), server);
    try (RawPeer peer = new RawPeer(listener.address(), RawPeer.HELLO.encode())) {
      peer.post(
          RawPeer.send(
              0,
              frame(Frames.BEGIN, 1, 4, 1 << 20),
              frame(Frames.FRAGMENT, 1, 4, 7),
              frame(Frames.MESSAGE, 2, 4, 7)));
      server.receive();
      long held = transport.count(Counter.REASSEMBLY_BYTES);
      assertTrue(held > 0 && held <= 16 << 10, held + " bytes are held");
    }
  }

  @Test
  void closingOneOfTwoTransportsOfOneThreadIsClean() {
    Probe server = new Probe();
    Probe client = new Probe();
    try (Transport serverSide = Transport.builder().threading(Threading.CALLER).build();
        Transport clientSide = Transport.builder().threading(Threading.CALLER).build()) {
      clientSide.connect(serverSide.listen(rig.newAddress(), server).address().toString(), client);
      Await.until(
          "they are connected",
          () -> {
            clientSide.poll();
            serverSide.poll(Duration.ofMillis(1));
            return server.connected.isDone();
          });
      assertEquals(OfferResult.ACCEPTED, Probe.offer(client.connection(), 1, new byte[300_000]));
    }
    client.assertClosedCleanly();
    server.assertClosedCleanly();
    assertEquals(300_000, server.receive().bytes().length);
  }
}
