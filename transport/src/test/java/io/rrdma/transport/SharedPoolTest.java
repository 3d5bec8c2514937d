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
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large messages on shm, which pass through a pool that both ends map. */
@Tag("host")
class SharedPoolTest {
  private static final int LARGE = 1 << 20;

  private final Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  private final Path root = Files.createTempDirectory(Path.of("/dev/shm"), "rrdma-pools");
  private final CompletableFuture<Boolean> thawed = new CompletableFuture<>();
  private Rig.Pair pair;

  SharedPoolTest() throws IOException {}

  @AfterEach
  void noFileOrMappingIsLeft() throws IOException {
    thawed.complete(true);
    rig.close();
    assertEquals(List.of(), poolFiles());
    assertEquals(0, poolMappings());
    try (Stream<Path> files = Files.walk(root)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  @Test
  void aMessageIsReadWhereItWasWritten() {
    Claim claim = new Claim();
    KeepingProbe keeper = new KeepingProbe();
    connect(b -> b, new Probe(), keeper);
    UnsafeBuffer written =
        pair.client()
            .call(
                c -> {
                  assertEquals(OfferResult.ACCEPTED, c.tryClaim(1, LARGE, claim));
                  UnsafeBuffer view = new UnsafeBuffer(claim.buffer());
                  claim.commit();
                  return view;
                });
    try (Loan loan = keeper.nextLoan()) {
      written.putLongVolatile(LARGE - 8, 42);
      assertEquals(42, loan.buffer().getLong(LARGE - 8));
    }
  }

  @Test
  void aPoolGrowsForAStreamIsGivenUpWhenIdleAndComesBack() {
    Gush sender = new Gush(64 << 10);
    Gush receiver = new Gush(64 << 10);
    connect(b -> b, sender, receiver);
    for (int round = 0; round < 2; round++) {
      Await.until("no pool is mapped", () -> shared() == 0 && poolMappings() == 0);
      assertEquals(List.of(), poolFiles());
      sender.start();
      Await.until("the pool has grown", () -> shared() > 4 << 20);
      receiver.awaitReceived(receiver.received.get() + 200);
      assertEquals(2, poolMappings());
      sender.drainTo(receiver);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, LARGE + LARGE / 2})
  void whatExceedsMaxSharedBytesGoesInFragments(int budget) {
    connect(b -> b.maxSharedBytes(budget), new Probe(), new Probe());
    int[] sizes = {LARGE, 2 * LARGE, LARGE - 1, LARGE - 2, 3 * LARGE};
    IntStream.of(sizes).forEach(size -> pair.client().send(1, bytes(size)));
    for (int size : sizes) {
      assertArrayEquals(bytes(size), pair.server().receive().bytes());
      assertTrue(shared() <= budget, shared() + " bytes");
    }
  }

  @Test
  void aPoolThatThePeerCannotMapLosesNothing() throws IOException {
    leaveAMessageWaitingForThePool();
    Files.delete(poolFiles().getFirst());
    pair.client().send(1, bytes(LARGE + 1));
    thawed.complete(true);
    assertArrayEquals(bytes(LARGE), pair.server().receive().bytes());
    assertArrayEquals(bytes(LARGE + 1), pair.server().receive().bytes());
  }

  @Test
  void aMessageThatWaitsForThePoolCanBeDiscarded() {
    leaveAMessageWaitingForThePool();
    assertTrue(pair.client().<Boolean>call(c -> c.discard(1)));
    pair.client().send(1, bytes(LARGE - 1));
    thawed.complete(true);
    assertArrayEquals(bytes(LARGE - 1), pair.server().receive().bytes());
  }

  @Test
  void aCloseDeliversAMessageThatWaitsForThePool() {
    leaveAMessageWaitingForThePool();
    pair.client().connection().close();
    Await.until("it is closing", () -> !pair.client().connection().isOpen());
    thawed.complete(true);
    assertArrayEquals(bytes(LARGE), pair.server().receive().bytes());
    pair.client().assertClosedCleanly();
    pair.server().assertClosedCleanly();
  }

  @Test
  void anAbortTakesAwayAPoolThatThePeerHasNotMapped() {
    leaveAMessageWaitingForThePool();
    pair.client().connection().abort(new RdmaException(Reason.REJECTED, "enough"));
    pair.client().assertFailed(Reason.REJECTED, "enough");
    assertEquals(List.of(), poolFiles());
    assertEquals(0, shared());
  }

  @Test
  void aPausedReaderHoldsItsSenderBackAndThenGetsAll() {
    Gush sender = new Gush(LARGE);
    Gush receiver = new Gush(LARGE);
    connect(b -> b, sender, receiver);
    sender.start();
    receiver.awaitReceived(20);
    long before =
        receiver.call(
            c -> {
              c.pauseReading();
              return receiver.received.get();
            });
    long ahead =
        sender.call(
            c -> {
              sender.onWritable(c);
              return sent() - before;
            });
    assertTrue(ahead >= 2 && ahead <= 4, ahead + " messages");
    assertEquals(before, receiver.received.get());
    receiver.call(
        c -> {
          c.resumeReading();
          return null;
        });
    receiver.awaitReceived(before + 20);
    sender.drainTo(receiver);
  }

  @Test
  void aPauseHoldsFromTheNextMessageOfABatch() {
    Gush sender = new Gush(1000);
    Gush receiver =
        new Gush(1000) {
          private boolean paused;

          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            assertFalse(paused);
            super.onMessage(c, stream, buffer, at, length);
            if (received.get() % 37 == 0) {
              paused = true;
              c.pauseReading();
              c.loop()
                  .execute(
                      () -> {
                        paused = false;
                        c.resumeReading();
                      });
            }
          }
        };
    connect(b -> b, sender, receiver);
    sender.start();
    Await.until("the pool has grown", () -> shared() > 4 << 20);
    receiver.awaitReceived(receiver.received.get() + 10_000);
    sender.drainTo(receiver);
  }

  @Test
  void aConnectionThatSaysItIsWritableTakesTheNextMessageOfAFlood() {
    AtomicLong received = new AtomicLong();
    Probe sender =
        new Probe() {
          private final byte[] message = bytes(4000);
          private int left = 20_000;

          @Override
          public void onWritable(Connection c) {
            for (; left > 0 && c.isWritable(); left--) {
              assertEquals(OfferResult.ACCEPTED, offer(c, 1, message));
            }
          }
        };
    Probe receiver =
        new Probe() {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            if (received.incrementAndGet() % 64 == 0) {
              LockSupport.parkNanos(50_000); // So that the pool fills.
            }
          }
        };
    connect(b -> b, sender, receiver);
    sender.submit(_ -> OfferResult.ACCEPTED);
    Await.until("all have come", () -> received.get() == 20_000 || sender.closed.isDone());
    assertEquals(20_000, received.get());
  }

  @Test
  void aStreamOfSmallerMessagesDoesNotStarveALargeOne() {
    Gush sender = new Gush(64 << 10);
    Gush receiver =
        new Gush(64 << 10) {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            LockSupport.parkNanos(50_000); // So that the pool stays full.
            super.onMessage(c, stream, buffer, at, length);
          }
        };
    connect(b -> b, sender, receiver);
    sender.start();
    Await.until("the pool has grown", () -> shared() > 4 << 20);
    receiver.awaitReceived(receiver.received.get() + 100);
    sender.send(1, bytes(2 * LARGE));
    assertArrayEquals(bytes(2 * LARGE), receiver.receive().bytes());
    sender.drainTo(receiver);
  }

  private void connect(UnaryOperator<TransportBuilder> senders, Probe sender, Probe receiver) {
    Transport senderSide = rig.transport(b -> senders.apply(b.shmDirectory(root)));
    pair = rig.connect(senderSide, sender, rig.transport(b -> b.shmDirectory(root)), receiver);
  }

  private void leaveAMessageWaitingForThePool() {
    connect(b -> b, new Probe(), new Probe());
    CompletableFuture<Boolean> frozen = new CompletableFuture<>();
    assertTrue(
        pair.server()
            .connection()
            .execute(
                () -> {
                  frozen.complete(true);
                  thawed.join();
                }));
    Probe.get(frozen);
    assertEquals(OfferResult.ACCEPTED, pair.client().call(c -> Probe.offer(c, 1, bytes(LARGE))));
    assertEquals(1, poolFiles().size());
  }

  private long shared() {
    return pair.clientSide().count(Counter.SHARED_BYTES);
  }

  private long sent() {
    return pair.clientSide().count(Counter.MESSAGES_SENT);
  }

  private List<Path> poolFiles() {
    try (Stream<Path> files = Files.walk(root)) {
      return files.filter(file -> file.getFileName().toString().startsWith("pool-")).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private long poolMappings() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines.filter(line -> line.contains(root + "/") && line.contains("/pool-")).count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
