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
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#all")
class MessagingTest extends RigTest {
  MessagingTest(Setup setup) {
    super(setup);
  }

  @Test
  void everySizeAroundABufferArrivesWholeAndInOrder() {
    Rig.Pair pair = rig.pair();
    int[] sizes =
        IntStream.concat(
                IntStream.of(0, 1, 2, 255, 16_359, 16_360, 16_361, 300_000),
                IntStream.rangeClosed(8192 - 40, 8192 + 8))
            .toArray();
    for (int size : sizes) {
      pair.client().send(-7, bytes(size));
    }
    for (int size : sizes) {
      Probe.Message message = pair.server().receive();
      assertEquals(-7, message.stream());
      assertArrayEquals(bytes(size), message.bytes());
    }
    assertEquals(sizes.length, pair.serverSide().count(Counter.MESSAGES_RECEIVED));
    assertEquals(IntStream.of(sizes).sum(), pair.serverSide().count(Counter.BYTES_RECEIVED));
  }

  @Test
  @Tag("host")
  void theLargestMessageArrivesAndASmallOneOvertakesIt() {
    Rig.Pair pair = rig.pair();
    byte[] large = bytes(64 << 20);
    pair.client()
        .call(
            c -> {
              pair.client().enqueue(c, 1, large);
              pair.client().enqueue(c, 2, bytes(5));
              return null;
            });
    pair.client().send(1, bytes(6));
    assertEquals(2, pair.server().receive().stream());
    assertArrayEquals(large, pair.server().receive().bytes());
    assertArrayEquals(bytes(6), pair.server().receive().bytes());
  }

  @Test
  void bothEndsSendFlatOutThroughTheSmallestWindow() {
    int count = 600;
    Flood client = new Flood(count);
    Flood server = new Flood(count);
    Rig.Pair pair =
        rig.connect(rig.transport(Rig::smallest), client, rig.transport(Rig::smallest), server);
    Probe.get(client.allCame);
    Probe.get(server.allCame);
    client.connection().close();
    client.assertClosedCleanly();
    server.assertClosedCleanly();
    Rig.awaitEmpty(pair.clientSide());
    Rig.awaitEmpty(pair.serverSide());
  }

  @Test
  void endsWithDifferentSettingsUseTheLowerLimits() {
    Rig.Pair pair =
        rig.connect(
            rig.transport(b -> b.window(33).bufferBytes(20_001)),
            new Probe(),
            rig.transport(b -> Rig.smallest(b).maxMessageBytes(10_000)),
            new Probe());
    RdmaException refusal =
        assertThrows(
            RdmaException.class, () -> pair.client().call(c -> Probe.offer(c, 1, bytes(10_001))));
    assertEquals(Reason.MESSAGE_TOO_LARGE, refusal.reason());
    assertTrue(refusal.getMessage().contains("maxMessageBytes"));
    pair.client().send(1, bytes(10_000));
    pair.server().send(1, bytes(10_000));
    assertArrayEquals(bytes(10_000), pair.server().receive().bytes());
    assertArrayEquals(bytes(10_000), pair.client().receive().bytes());
  }

  @Test
  void aClaimIsSentOnlyIfCommittedWithinItsTurn() {
    Rig.Pair pair = rig.pair();
    Claim claim = new Claim();
    pair.client()
        .call(
            c -> {
              assertEquals(OfferResult.ACCEPTED, c.tryClaim(1, 8, claim));
              assertThrows(IllegalStateException.class, () -> Probe.offer(c, 1, bytes(1)));
              assertThrows(IndexOutOfBoundsException.class, () -> claim.buffer().putLong(1, 0));
              claim.abort();
              assertThrows(
                  RdmaException.class, () -> c.tryClaim(1, c.maxMessageBytes() + 1, claim));
              assertEquals(OfferResult.ACCEPTED, c.tryClaim(2, 3, claim));
              claim.buffer().putBytes(0, bytes(3));
              int inSlab = claim.buffer().wrapAdjustment();
              assertEquals(bytes(3)[2], claim.buffer().byteBuffer().get(inSlab + 2));
              claim.commit();
              assertThrows(IndexOutOfBoundsException.class, () -> claim.buffer().getByte(0));
              claim.buffer().wrap(new byte[1]);
              return c.tryClaim(3, 8, claim);
            });
    Probe.Message committed = pair.server().receive();
    assertEquals(2, committed.stream());
    assertArrayEquals(bytes(3), committed.bytes());
    pair.client().call(_ -> assertThrows(IllegalStateException.class, claim::commit));
    pair.client().send(4, bytes(1));
    assertEquals(4, pair.server().receive().stream());
  }

  @Test
  void aClaimWhoseBufferWrapsOtherMemoryIsNotSent() {
    Rig.Pair pair = rig.pair();
    Claim claim = new Claim();
    for (int length : new int[] {4, 8, 20_000}) {
      pair.client()
          .call(
              c -> {
                assertEquals(OfferResult.ACCEPTED, c.tryClaim(1, 8, claim));
                claim.buffer().wrap(bytes(length));
                return assertThrows(IllegalStateException.class, claim::commit);
              });
    }
    pair.client().send(2, bytes(1));
    assertEquals(2, pair.server().receive().stream());
  }

  @Test
  void aDiscardedMessageNeverArrivesAndItsStreamGoesOn() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    pair.client().submit(c -> discardAtOnce(c, bytes(100_000)));
    pair.client().send(1, bytes(9));
    assertArrayEquals(bytes(9), pair.server().receive().bytes());
    assertEquals(0, pair.serverSide().count(Counter.REASSEMBLY_BYTES));
    assertFalse(pair.client().<Boolean>call(c -> c.discard(1)));
  }

  @Test
  void aMessageWithNoRoomFailsBothEndsByDefault() {
    Rig.Pair pair = rig.pair(b -> b.maxReassemblyBytes(20_000));
    pair.client().send(1, bytes(20_001));
    pair.server().assertFailed(Reason.LIMIT_REACHED, "maxReassemblyBytes");
    assertFalse(pair.client().failure().getMessage().isEmpty());
  }

  @Test
  void aHandlerMayLetADroppedMessageGo() {
    CompletableFuture<Integer> dropped = new CompletableFuture<>();
    Probe server =
        new Probe() {
          @Override
          public void onDropped(Connection connection, int stream, RdmaException cause) {
            dropped.complete(stream);
          }
        };
    Rig.Pair pair =
        rig.connect(
            rig.transport(), new Probe(), rig.transport(b -> b.maxReassemblyBytes(20_000)), server);
    pair.client().send(5, bytes(50_000));
    pair.client().send(5, bytes(20_000));
    assertArrayEquals(bytes(20_000), server.receive().bytes());
    assertEquals(5, Probe.get(dropped));
  }

  @Test
  void aStalledReaderBackPressuresTheSenderAndLosesNothing() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    CompletableFuture<Void> resume = new CompletableFuture<>();
    pair.server().connection().execute(resume::join);
    try {
      for (int i = 0; i < 100; i++) {
        pair.client().send(i, bytes(200));
      }
      Await.until("it stalls", () -> pair.clientSide().count(Counter.CREDIT_STALLS) > 0);
      // Sends that asked for no completion may hold a second window.
      assertTrue(pair.clientSide().count(Counter.SEND_BUFFERS_IN_USE) <= 2 * 4);
    } finally {
      resume.complete(null);
    }
    for (int i = 0; i < 100; i++) {
      assertEquals(i, pair.server().receive().stream());
    }
  }

  @Test
  void misuseIsRefusedAndHarmsNothing() {
    Rig.Pair pair = rig.pair();
    Connection connection = pair.client().connection();
    UnsafeBuffer buffer = new UnsafeBuffer(bytes(8));
    assertThrows(IllegalStateException.class, () -> connection.offer(1, buffer, 0, 8));
    for (int[] range : new int[][] {{0, 9}, {-1, 4}, {4, -1}, {Integer.MAX_VALUE, 2}}) {
      assertThrows(
          IndexOutOfBoundsException.class,
          () -> pair.client().call(c -> c.offer(1, buffer, range[0], range[1])));
    }
    pair.client().send(1, bytes(8));
    assertArrayEquals(bytes(8), pair.server().receive().bytes());
  }

  @Test
  void oneTransportCanTalkToItself() {
    Transport only = rig.transport();
    Rig.Pair pair = rig.connect(only, new Probe(), only, new Probe());
    pair.client().send(1, bytes(50_000));
    pair.server().send(2, bytes(3));
    assertArrayEquals(bytes(50_000), pair.server().receive().bytes());
    assertArrayEquals(bytes(3), pair.client().receive().bytes());
  }

  private static OfferResult discardAtOnce(Connection connection, byte[] message) {
    OfferResult result = Probe.offer(connection, 1, message);
    assertEquals(result == OfferResult.ACCEPTED, connection.discard(1));
    return result;
  }

  /** Sends messages of seeded sizes on three streams as fast as it may, and checks the peer's. */
  private static final class Flood extends Probe {
    final CompletableFuture<Void> allCame = new CompletableFuture<>();
    private final List<Integer> sizes = new ArrayList<>();
    private final int[] expected = {0, 1, 2};
    private int sent;
    private int received;

    Flood(int count) {
      SplittableRandom random = new SplittableRandom(1);
      for (int i = 0; i < count; i++) {
        sizes.add(random.nextInt(random.nextInt(5) == 0 ? 1500 : 250));
      }
    }

    @Override
    public void onConnected(Connection connection) {
      super.onConnected(connection);
      onWritable(connection);
    }

    @Override
    public void onWritable(Connection connection) {
      while (sent < sizes.size()
          && offer(connection, sent % 3, bytes(sizes.get(sent))) == OfferResult.ACCEPTED) {
        sent++;
      }
    }

    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
      super.onMessage(c, stream, buffer, offset, length);
      assertArrayEquals(bytes(sizes.get(expected[stream])), messages.remove().bytes());
      expected[stream] += 3;
      if (++received == sizes.size()) {
        allCame.complete(null);
      }
    }
  }
}
