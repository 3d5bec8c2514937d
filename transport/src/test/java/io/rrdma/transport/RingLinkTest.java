package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sends in the shm ring itself. One thread turns both ends, so each turn is the test's. */
@Tag("host")
class RingLinkTest implements ConnectionHandler {
  private final List<byte[]> sent = new ArrayList<>();
  private final List<byte[]> received = new ArrayList<>();
  private final Claim claim = new Claim();
  private IntConsumer onArrival = _ -> {};
  private Transport client;
  private Transport server;
  private Connection outgoing;
  private Connection incoming;
  private Grant grant;
  private RdmaException failure;

  @Test
  void onlyTheFirstMessageAfterATurnOfOneLeavesAtOnce() {
    connect(16, 8192);
    assertTrue(offer(64));
    assertEquals(2, arrivedSoFar());
    assertTrue(offer(64) && claim(64));
    assertEquals(2, arrivedSoFar());
    client.poll();
    assertEquals(4, arrivedSoFar());
    assertTrue(offer(64));
    assertEquals(4, arrivedSoFar());
    outgoing.flush();
    assertEquals(5, arrivedSoFar());
    assertEquals(0, client.count(Counter.SEND_BUFFERS_IN_USE));
  }

  @Test
  void aMessageThatIsClaimedBeforeAWriteAndCommittedAfterItFollowsItsData() {
    connect(16, 8192);
    Region target = server.allocate(64);
    Region source = client.allocate(64);
    target.grant(incoming, 0, 64, Access.WRITE, 0);
    turnUntil(() -> grant != null);
    List<Byte> seen = new ArrayList<>();
    onArrival = _ -> seen.add(target.memory().get(ValueLayout.JAVA_BYTE, 63));
    for (byte value = 1; value <= 3; value++) {
      source.memory().fill(value);
      assertEquals(OfferResult.ACCEPTED, outgoing.tryClaim(1, 64, claim));
      assertEquals(OfferResult.ACCEPTED, outgoing.write(grant.remote(), 0, source, 0, 64, value));
      sent.add(message(64));
      claim.buffer().putBytes(0, sent.getLast());
      claim.commit();
      turnUntil(() -> received.size() == sent.size());
      client.poll();
    }
    assertEquals(List.of((byte) 1, (byte) 2, (byte) 3), seen);
  }

  /** A paused connection, and one with an open claim, share the ring with a third. */
  @Test
  void noConnectionHoldsTheRingThatOthersShare() {
    connect(16, 8192);
    Probe paused = new Probe();
    Connection second =
        client.connect(server.listen(newAddress(), paused).address().toString(), new Probe());
    turnUntil(paused.connected::isDone);
    paused.connection().pauseReading();
    assertEquals(OfferResult.ACCEPTED, Probe.offer(second, 1, new byte[100]));
    Claim held = new Claim();
    for (int i = 0; i < 200; i++) { // Six times the ring.
      assertEquals(OfferResult.ACCEPTED, second.tryClaim(1, 8, held));
      assertTrue(offer(8000));
      turnUntil(() -> received.size() == sent.size());
    }
    assertEquals(0, paused.messages.size());
    paused.connection().resumeReading();
    second.close();
    turnUntil(paused.closed::isDone);
    assertEquals(1, paused.messages.size());
  }

  @Test
  void anAbortedClaimSpendsNoCredit() {
    connect(4, 256);
    for (int i = 0; i < 8; i++) {
      assertEquals(OfferResult.ACCEPTED, outgoing.tryClaim(1, 64, claim));
      claim.abort();
      client.poll();
      assertEquals(0, client.count(Counter.SEND_BUFFERS_IN_USE));
    }
    assertTrue(offer(64));
    client.poll();
    assertEquals(2, arrivedSoFar());
  }

  @Test
  void aMessageDoesNotPassAnEarlierWrite() {
    connect(16, 8192);
    int bytes = 1 << 20; // More than the ring holds.
    Region target = server.allocate(bytes);
    Region source = client.allocate(bytes);
    target.grant(incoming, 0, bytes, Access.READ_WRITE, 0);
    turnUntil(() -> grant != null);
    List<Byte> seen = new ArrayList<>();
    onArrival = _ -> seen.add(target.memory().get(ValueLayout.JAVA_BYTE, bytes - 1));
    source.memory().fill((byte) 7);

    turnUntil(() -> outgoing.write(grant.remote(), 0, source, 0, bytes, 1) == OfferResult.ACCEPTED);
    assertTrue(offer(64));
    for (int i = 0; i < 2; i++) {
      client.poll();
      assertTrue(offer(64));
    }
    turnUntil(() -> seen.size() == 3);
    assertEquals(List.of((byte) 7, (byte) 7, (byte) 7), seen);
  }

  @Test
  void moreSendsThanTheCompletionRingHoldsArriveInOrder() {
    connect(512, 256);
    for (int i = 0; i < 500; i++) {
      assertTrue(offer(8));
      client.poll();
    }
    assertEquals(501, arrivedSoFar());
  }

  /** The settings run short of credits, of room in the ring, and of a record's length. */
  @ParameterizedTest
  @CsvSource({"4, 256", "128, 8192", "16, 65536"})
  void anyMixOfMessagesAndTurnsKeepsItsOrder(int window, int bufferBytes) {
    connect(window, bufferBytes);
    Random random = new Random(window);
    for (int step = 0; step < 20_000; step++) {
      int most = outgoing.maxClaimBytes();
      int length = random.nextInt(random.nextInt(4) == 0 ? most + 1 : 130);
      switch (random.nextInt(40)) {
        case 0 -> offer(most + 1 + length);
        case 1, 2, 3, 4, 5, 6, 7, 8 -> claim(length);
        default -> offer(length);
      }
      if (random.nextInt(8) != 0) {
        client.poll();
      }
      if (random.nextInt(step % 2000 < 1000 ? 2 : 200) == 0) {
        server.poll();
      }
    }
  }

  @AfterEach
  void everythingArrivesWholeAndNothingIsLeft() {
    try (Transport _ = client;
        Transport _ = server) {
      turnUntil(() -> received.size() >= sent.size());
      outgoing.close();
      turnUntil(() -> client.count(Counter.CONNECTIONS) + server.count(Counter.CONNECTIONS) == 0);
      assertEquals(0, client.count(Counter.SEND_BUFFERS_IN_USE));
    }
    assertNull(failure);
    assertTrue(Arrays.deepEquals(sent.toArray(), received.toArray()));
  }

  @Override
  public void onConnected(Connection connection) {
    if (!connection.equals(outgoing)) {
      incoming = connection;
    }
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] message = new byte[length];
    buffer.getBytes(offset, message);
    received.add(message);
    onArrival.accept(length);
  }

  @Override
  public void onGranted(Connection connection, long token, Grant granted) {
    grant = granted;
  }

  @Override
  public void onClosed(Connection connection, RdmaException cause) {
    failure = cause == null ? failure : cause;
  }

  private static String newAddress() {
    return "shm://ring-" + UUID.randomUUID();
  }

  /** Ends once a first message has arrived. */
  private void connect(int window, int bufferBytes) {
    TransportBuilder builder =
        Transport.builder()
            .threading(Threading.CALLER)
            .window(window)
            .bufferBytes(bufferBytes)
            .maxConnections(2)
            .heartbeatTimeout(Duration.ofHours(1));
    client = builder.build();
    server = builder.build();
    String address = newAddress();
    server.listen(address, this);
    outgoing = client.connect(address, this);
    turnUntil(() -> outgoing.isOpen() && incoming != null);
    assertTrue(offer(64));
    turnUntil(() -> received.size() == 1);
    client.poll();
  }

  private boolean offer(int length) {
    byte[] message = message(length);
    return outgoing.offer(1, new UnsafeBuffer(message), 0, length) == OfferResult.ACCEPTED
        && sent.add(message);
  }

  private boolean claim(int length) {
    if (outgoing.tryClaim(1, length, claim) != OfferResult.ACCEPTED) {
      return false;
    }
    byte[] message = message(length);
    claim.buffer().putBytes(0, message);
    claim.commit();
    return sent.add(message);
  }

  private byte[] message(int length) {
    byte[] message = new byte[length];
    new Random(sent.size()).nextBytes(message);
    return message;
  }

  /** Turns the server alone, through several looks at its selector. */
  private int arrivedSoFar() {
    while (server.poll(Duration.ofMillis(2)) + server.poll(Duration.ofMillis(2)) > 0) {}
    return received.size();
  }

  private void turnUntil(BooleanSupplier condition) {
    long deadlineNs = System.nanoTime() + Await.PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      assertTrue(System.nanoTime() - deadlineNs < 0, "The ends made no progress");
      client.poll();
      server.poll();
    }
  }
}
