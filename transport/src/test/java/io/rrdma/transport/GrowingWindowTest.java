package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The windows of connections that share no memory. */
@Tag("host")
class GrowingWindowTest extends RigTest {
  private static final int MESSAGE_BYTES = 100_000;

  /** More than a window takes before it has doubled twice. */
  private static final int WIDE_BYTES = 3 << 20;

  private final AtomicLong widest = new AtomicLong();
  private Gush sender = new Gush(MESSAGE_BYTES);
  private Gush receiver =
      new Gush(MESSAGE_BYTES) {
        @Override
        public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
          widest.accumulateAndGet(grown(receiverSide), Math::max);
          super.onMessage(c, stream, buffer, at, length);
        }
      };
  private Transport senderSide;
  private Transport receiverSide;

  GrowingWindowTest() {
    super(new Setup(TestEngine.parse("iwarp"), Threading.SHARED));
  }

  @Test
  void aWindowGrowsOverALongLinkShrinksWhenIdleAndGrowsAgain() throws IOException {
    try (var _ = connectOverALongLink(b -> b)) {
      for (int round = 0; round < 2; round++) {
        Await.until("both have shrunk", () -> grown(senderSide) + grown(receiverSide) == 0);
        sender.start();
        Await.until(
            "both have grown", () -> Math.min(grown(senderSide), grown(receiverSide)) > WIDE_BYTES);
        receiver.awaitReceived(receiver.received.get() + 100);
        sender.drainTo(receiver);
      }
    }
  }

  @Test
  void aWindowStaysWithinMaxWindowBytes() throws IOException {
    assertWidest(1 << 20, WIDE_BYTES, b -> b.maxWindowBytes(WIDE_BYTES));
  }

  @Test
  void aDeviceThatMayPinEightMibibytesKeepsItsFirstWindow() {
    connect(b -> b, adapter(8 << 20));
    flow(200);
    assertEquals(0, widest.get());
  }

  @Test
  void aDeviceThatMayPinMoreGivesWindowsHalfOfTheRest() throws IOException {
    assertWidest(1 << 20, 2 << 20, adapter(12 << 20));
  }

  @ParameterizedTest
  @CsvSource({
    "16,8192,0, 16,8192,64",
    "16,8192,64, 16,8192,0",
    "4,8192,64, 100,1000,64",
    "100,256,64, 4,100000,64",
    "4,100000,64, 5,100000,64"
  })
  void unequalEndsLoseNothingInEitherDirection(
      int window, int bytes, int mib, int peerWindow, int peerBytes, int peerMib) {
    connect(
        b -> b.window(window).bufferBytes(bytes).maxWindowBytes(mib << 20).adapterTestMode(true),
        b -> b.window(peerWindow).bufferBytes(peerBytes).maxWindowBytes(peerMib << 20));
    receiver.start();
    flow(60);
    Await.until("one has grown", () -> grown(senderSide) + widest.get() > 0);
    receiver.drainTo(sender);
    assertTrue(grown(senderSide) <= mib << 20 && grown(receiverSide) <= peerMib << 20);
    sender.connection().close();
    sender.assertClosedCleanly();
    receiver.assertClosedCleanly();
    Await.until("both are freed", () -> grown(senderSide) + grown(receiverSide) == 0);
  }

  /** The window takes a second of quiet to shrink, which is longer than either end's patience. */
  @Test
  void aPausedReaderExchangesHeartbeatsAndKeepsItsBudgetUntilItResumes() {
    UnaryOperator<TransportBuilder> impatient = b -> b.heartbeatTimeout(Duration.ofSeconds(1));
    connect(impatient, impatient);
    sender.start();
    Await.until("both have grown", () -> Math.min(grown(senderSide), grown(receiverSide)) > 0);
    sender.drainTo(receiver);
    receiver.call(
        c -> {
          c.pauseReading();
          return null;
        });
    sender.send(1, bytes(500_000));
    Await.until("the sender has given its window up", () -> grown(senderSide) == 0);
    for (int i = 0; i < 100; i++) {
      receiver.send(1, bytes(i));
      assertArrayEquals(bytes(i), sender.receive().bytes());
    }
    assertTrue(grown(receiverSide) > 0, "the copies that wait are no longer within the budget");
    assertEquals(0, receiver.messages.size());
    receiver.call(
        c -> {
          c.resumeReading();
          return null;
        });
    assertArrayEquals(bytes(500_000), receiver.receive().bytes());
    Await.until("the receiver has shrunk", () -> grown(receiverSide) == 0);
    flow(100);
  }

  @Test
  void smallMessagesThatWaitForCreditsDoNotStarveALargeOne() {
    sender = new Gush(8000);
    receiver = new Gush(8000);
    connect(b -> b, b -> b.window(4).maxWindowBytes(400 << 10));
    sender.start();
    Await.until("both have grown", () -> Math.min(grown(senderSide), grown(receiverSide)) > 0);
    long before = receiver.received.get();
    sender.send(1, bytes(1 << 20));
    assertArrayEquals(bytes(1 << 20), receiver.receive().bytes());
    sender.drainTo(receiver);
    assertTrue(receiver.received.get() > before);
  }

  @Test
  void aBurstRefillsTheBuffersThatTheSocketHasTaken() throws IOException {
    try (var _ = connectOverALongLink(b -> b)) {
      Await.until(
          "one turn has filled a buffer twice",
          () -> {
            flow(20);
            return sender.call(GrowingWindowTest::burstReusesBuffers);
          });
    }
  }

  private static boolean burstReusesBuffers(Connection connection) {
    Claim claim = new Claim();
    Set<Long> addresses = new HashSet<>();
    boolean reused = false;
    for (int i = 0; i < 200 && connection.tryClaim(1, 8000, claim) == OfferResult.ACCEPTED; i++) {
      reused |= !addresses.add(claim.buffer().addressOffset());
      claim.commit();
    }
    return reused;
  }

  private void assertWidest(int least, int most, UnaryOperator<TransportBuilder> receivers)
      throws IOException {
    try (var _ = connectOverALongLink(receivers)) {
      flow(200);
      assertTrue(widest.get() > least && widest.get() <= most, widest + " bytes");
    }
  }

  private void flow(int messages) {
    sender.start();
    receiver.awaitReceived(receiver.received.get() + messages);
    sender.drainTo(receiver);
  }

  private void connect(
      UnaryOperator<TransportBuilder> senders, UnaryOperator<TransportBuilder> receivers) {
    senderSide = rig.transport(senders);
    receiverSide = rig.transport(receivers);
    rig.connect(senderSide, sender, receiverSide, receiver);
  }

  private LongLink connectOverALongLink(UnaryOperator<TransportBuilder> receivers)
      throws IOException {
    senderSide = rig.transport();
    receiverSide = rig.transport(receivers);
    LongLink link = new LongLink(receiverSide.listen(rig.newAddress(), receiver));
    senderSide.connect(link.address(), sender);
    return link;
  }

  private static UnaryOperator<TransportBuilder> adapter(long lockableBytes) {
    FaultyEngine engine = new FaultyEngine("iwarp").asAdapter(false);
    engine.lockableBytes = lockableBytes;
    return b -> b.engines(() -> List.of(engine));
  }

  private static long grown(Transport transport) {
    return transport.count(Counter.WINDOW_BYTES);
  }
}
