package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** The test's thread turns both loops, so that a busy machine delays both ends alike. */
@Tag("host")
@ParameterizedClass(name = "{0}, window {1}")
@CsvSource({"shm, 4", "shm, 16", "iwarp, 4", "iwarp, 5"})
class PausedReadingTest {
  private static final Duration TIMEOUT = Duration.ofMillis(100);

  private final String address;
  private final int window;
  private final Transport clientSide;
  private final Transport serverSide;
  private final Probe client = new Probe();
  private boolean pauseAfterEach;
  private final Probe server =
      new Probe() {
        @Override
        public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
          super.onMessage(c, stream, buffer, at, length);
          if (pauseAfterEach) {
            c.pauseReading();
          }
        }
      };

  PausedReadingTest(String engine, int window) {
    this.window = window;
    address = TestEngine.parse(engine).newAddress();
    TransportBuilder builder =
        Transport.builder().threading(Threading.CALLER).window(window).bufferBytes(256);
    serverSide = builder.heartbeatTimeout(TIMEOUT).closeTimeout(Await.PATIENCE).build();
    clientSide = builder.heartbeatTimeout(TIMEOUT.multipliedBy(window == 4 ? 1 : 100)).build();
  }

  @BeforeEach
  void connectAndPause() {
    clientSide.connect(serverSide.listen(address, server).address().toString(), client);
    turnUntil(server.connected::isDone);
    server.connection().pauseReading();
  }

  @AfterEach
  void close() {
    clientSide.close();
    serverSide.close();
    assertEquals(0, client.strays.get() + server.strays.get());
  }

  @Test
  void thePeerIsHeldBackWhileHeartbeatsAndTheOtherDirectionGoOn() {
    int sent = flood(client, 0);
    for (int i = 0; i < 500; i++) {
      server.send(1, bytes(200));
    }
    turnUntil(() -> client.messages.size() == 500);
    sent = flood(client, sent);
    assertTrue(sent < 2 * window, sent + " messages were taken");
    assertEquals(0, server.messages.size());
    resumeAndExpect(sent);
  }

  @Test
  void twoPausedEndsStayConnectedAndQuiet() {
    client.connection().pauseReading();
    int toClient = flood(server, 0);
    int toServer = flood(client, 0);
    Await.until(
        "no credits go to and fro",
        () -> serverSide.poll() + clientSide.poll() + serverSide.poll() == 0);
    resumeAndExpect(toServer);
    client.connection().resumeReading();
    turnUntil(() -> client.messages.size() == toClient);
  }

  @Test
  void aPauseHoldsFromTheNextMessageAlsoInsideOneSendAndOneLargeMessage() {
    pauseAfterEach = true;
    int[] sizes = {1, 2, 3, 20_000, 4, 0, 5000, 5};
    for (int size : sizes) {
      client.send(1, bytes(size));
    }
    turnFor(TIMEOUT.multipliedBy(4));
    for (int size : sizes) {
      assertEquals(0, server.messages.size());
      server.connection().resumeReading();
      turnUntil(() -> !server.messages.isEmpty());
      assertArrayEquals(bytes(size), server.receive().bytes());
      turnFor(Duration.ofMillis(1));
    }
  }

  @Test
  void aCloseDeliversEverything() {
    pauseAfterEach = true;
    int sent = flood(client, 0);
    server.connection().close();
    turnUntil(() -> server.closed.isDone() && client.closed.isDone());
    client.assertClosedCleanly();
    assertEquals(sent, server.messages.size());
  }

  @Test
  void thePeerCanCloseIfNoMessageWaits() {
    client.connection().close();
    turnUntil(() -> server.closed.isDone() && client.closed.isDone());
    client.assertClosedCleanly();
  }

  @Test
  void aFailureDeliversWhatHasArrivedAndNamesItsCause() {
    Probe.offer(client.connection(), 1, bytes(9));
    clientSide.poll();
    client.connection().abort(new RdmaException(Reason.LIMIT_REACHED, "made up"));
    turnUntil(server.closed::isDone);
    assertEquals(1, server.messages.size());
    server.assertFailed(Reason.LIMIT_REACHED, "made up");
  }

  @Test
  void aSilentPeerIsNoticedAndWhatHadArrivedIsDelivered() {
    Probe.offer(client.connection(), 1, bytes(9));
    clientSide.poll();
    Await.until("the peer times out", () -> serverSide.poll() >= 0 && server.closed.isDone());
    assertEquals(1, server.messages.size());
    server.assertFailed(Reason.TIMED_OUT, "silent");
  }

  /**
   * Offers a buffer's worth at a time through several time-outs, and returns how many are taken by
   * then.
   */
  private int flood(Probe from, int before) {
    int taken = before;
    for (long start = System.nanoTime();
        System.nanoTime() - start < 3 * TIMEOUT.toNanos();
        turn()) {
      taken += Probe.offer(from.connection(), taken, bytes(200)) == OfferResult.ACCEPTED ? 1 : 0;
    }
    assertFalse(client.closed.isDone() || server.closed.isDone());
    return taken;
  }

  private void resumeAndExpect(int count) {
    server.connection().resumeReading();
    turnUntil(() -> server.messages.size() == count);
    for (int i = 0; i < count; i++) {
      Probe.Message message = server.receive();
      assertEquals(i, message.stream());
      assertArrayEquals(bytes(200), message.bytes());
    }
  }

  private void turn() {
    clientSide.poll();
    serverSide.poll();
  }

  private void turnFor(Duration time) {
    long start = System.nanoTime();
    turnUntil(() -> System.nanoTime() - start > time.toNanos());
  }

  private void turnUntil(BooleanSupplier condition) {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); turn()) {
      assertTrue(System.nanoTime() - start < Await.PATIENCE.toNanos(), "The ends made no progress");
    }
  }
}
