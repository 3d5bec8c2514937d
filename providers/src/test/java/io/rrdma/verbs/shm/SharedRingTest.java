package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.SharedRing;
import io.rrdma.verbs.engine.Traffic;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The contract of {@link SharedRing}. Both ports run on the test's thread, so each step is exact.
 */
@ParameterizedClass(name = "oneThread={0}")
@ValueSource(booleans = {true, false})
class SharedRingTest {
  private static final int MAX_BYTES = 1000;
  private static final SharedRing.Terms DEEP = new SharedRing.Terms(RingEnd.ID, 4096, MAX_BYTES);
  private static final SharedRing.Terms SHALLOW = new SharedRing.Terms(RingEnd.ID, 2, MAX_BYTES);
  private static final int SENDS_PER_LAP = Layout.RING_BYTES / 1024;
  private static final Location NAME = new Location.Named("ring");

  /** One read at a time, and a send that finds no receive is repeated for ever. */
  private static final Handshake HANDSHAKE = new Handshake(new byte[0], 1, 1, 7, 7);

  private record Pair(RingEnd client, RingEnd server) {}

  @Parameter boolean oneThread;
  private final Driver driver = new Driver();
  private final Queue<Connector.Request> requests = new ArrayDeque<>();
  private Path root;
  private Connector clients;
  private Connector servers;
  private RingEnd client;
  private RingEnd server;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
    root = directory.toRealPath();
    driver.lendTo(Thread.currentThread());
    clients = new ShmEngine().open(driver, new EngineOptions(oneThread, false, root));
    servers = new ShmEngine().open(driver, new EngineOptions(oneThread, false, root));
    servers.listen(NAME, Traffic.DEFAULTS, requests::add);
    reconnect(DEEP, DEEP);
  }

  @AfterEach
  void close() throws IOException {
    clients.close();
    servers.close();
    driver.close();
    assertEquals(0, driver.errors().total());
    assertEquals(0, mappings());
  }

  @Test
  void sendsOfEveryLengthArriveInOrderBothWaysForManyLaps() {
    for (int first = 0; first < 5 * MAX_BYTES; first += 5) {
      for (Pair way : List.of(new Pair(client, server), new Pair(server, client))) {
        for (int i = first; i < first + 5; i++) {
          way.client.send(i, 1 + i % MAX_BYTES);
        }
        for (int i = first; i < first + 5; i++) {
          expect(way.server, i, 1 + i % MAX_BYTES);
        }
        way.server.ring().release(5);
      }
    }
    assertNull(client.poll());
    assertNull(server.poll());
  }

  @Test
  void aSendAndItsArrivalAllocateNothing() {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    SharedRing out = client.ring();
    SharedRing in = server.ring();
    Consumer<Completion> release = _ -> in.release(1);
    client.send(1, 8);
    server.release(expect(server, 1, 8));
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 10; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 1000; i++) {
        out.claim(64);
        out.post();
        while (server.completions.poll(release, 1) == 0) {
          driver.poll(System.nanoTime());
        }
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertEquals(0, least);
  }

  @Test
  void aClaimLiesInTheMemoryAndSendsNothingUntilItIsPosted() {
    long room = client.ring().claim(MAX_BYTES);
    long offset = room - MemorySegment.ofBuffer(client.ring().memory()).address();
    assertTrue(offset >= 0 && offset + MAX_BYTES <= client.ring().memory().capacity());
    assertEquals(SharedRing.NO_ROOM, client.ring().claim(8));
    assertNull(server.poll());
  }

  @Test
  void aSendWakesAPeerThatSleeps() {
    server.completions.arm(false);
    driver.sleep(0, () -> false); // Leaves the rings to the selector.
    client.send(1, 8);
    await("the queue notifies", () -> server.notifications == 1);
    expect(server, 1, 8);
  }

  @Test
  void aFullRingFallsBackToTheQueuePairInOrder() {
    int sent = fill(client);
    client.queuePair.post(client.requestOf(sent++, MAX_BYTES));
    for (int i = 0; i < 3 * SENDS_PER_LAP; i++) {
      server.release(expect(server, i, MAX_BYTES));
      if (client.trySend(sent, MAX_BYTES)) {
        sent++;
      } else if (i < 8) {
        client.queuePair.post(client.requestOf(sent++, MAX_BYTES));
      }
    }
    assertTrue(sent > 3 * SENDS_PER_LAP, "claims succeed again");
  }

  @Test
  void aClaimDoesNotOvertakeARequestThatWaitsInTheQueuePair() {
    for (int i = 0; i < 2; i++) {
      client.queuePair.post(
          new SendRequest()
              .read(i, server.region.address(), server.region.remoteKey())
              .segment(client.region, 4096, 8));
    }
    client.queuePair.post(client.requestOf(1, 8));
    assertEquals(SharedRing.NO_ROOM, client.ring().claim(8));
    expect(server, 1, 8);
    client.send(2, 8);
    expect(server, 2, 8);
  }

  @Test
  void whatOneQueuePairHoldsOutlastsTheReleasesOfAnother() {
    Pair other = connect(DEEP, DEEP);
    client.send(-1, MAX_BYTES);
    client.send(-2, MAX_BYTES);
    Completion first = expect(server, -1, MAX_BYTES);
    Completion held = expect(server, -2, MAX_BYTES);
    server.release(first);
    int sent = 0;
    for (; sent < 2 * SENDS_PER_LAP && other.client.trySend(sent, MAX_BYTES); sent++) {
      other.server.release(expect(other.server, sent, MAX_BYTES));
    }
    server.assertHolds(held, -2, MAX_BYTES);
    assertEquals(SENDS_PER_LAP - 1, sent);
    server.release(held);
    runLaps(other);
  }

  @Test
  void queuePairsThatShareARingReleaseInAnyOrder() {
    List<Pair> pairs = List.of(new Pair(client, server), connect(DEEP, DEEP), connect(DEEP, DEEP));
    List<Queue<Integer>> numbers =
        List.of(new ArrayDeque<>(), new ArrayDeque<>(), new ArrayDeque<>());
    SplittableRandom random = new SplittableRandom(1);
    int sent = 0;
    for (int step = 0; step < 20_000; step++) {
      int which = random.nextInt(pairs.size());
      Pair pair = pairs.get(which);
      if (random.nextInt(5) < 3 && pair.client.trySend(sent, 1 + sent % MAX_BYTES)) {
        numbers.get(which).add(sent++);
      } else if (!numbers.get(which).isEmpty()) {
        int number = numbers.get(which).remove();
        pair.server.release(expect(pair.server, number, 1 + number % MAX_BYTES));
      }
    }
    assertTrue(sent > 20 * SENDS_PER_LAP, sent + " were sent");
  }

  @Test
  void aSendThatWaitsBehindAnotherQueuePairsClaimLeavesWhenThatEnds() {
    Pair other = connect(DEEP, DEEP);
    RingEnd.write(client.ring().claim(8), 1, 8);
    assertEquals(SharedRing.NO_ROOM, other.client.ring().claim(8));
    other.client.queuePair.post(other.client.requestOf(2, 8));
    driver.sleep(0, () -> false); // Leaves the rings to the selector.
    assertNull(other.server.poll());
    client.ring().post();
    expect(other.server, 2, 8);
    expect(server, 1, 8);
    assertNull(server.poll());
  }

  @Test
  void aDestroyedQueuePairGivesBackWhatItHadNotReleased() {
    Pair other = connect(DEEP, DEEP);
    client.send(1, 8);
    Completion abandoned = expect(server, 1, 8);
    client.send(2, 8);
    other.client.send(3, 8);
    Completion held = expect(other.server, 3, 8);
    server.queuePair.close();
    server.release(abandoned); // Late, and so of no effect.
    fill(other.client);
    other.server.assertHolds(held, 3, 8);
    other.server.release(held);
    for (Completion arrival; (arrival = other.server.poll()) != null; ) {
      other.server.release(arrival);
    }
    runLaps(other);
  }

  @Test
  void aDestroyedQueuePairGivesBackItsClaim() {
    Pair other = connect(DEEP, DEEP);
    assertNotEquals(SharedRing.NO_ROOM, client.ring().claim(8));
    client.queuePair.close();
    await("the peer is told", () -> server.events.contains("disconnected "));
    RingEnd.write(other.client.ring().claim(8), 1, 8);
    client.ring().post(); // Late, and so of no effect on the other's claim.
    assertEquals(SharedRing.NO_ROOM, client.ring().claim(8));
    other.client.ring().post();
    other.server.release(expect(other.server, 1, 8));
    expectFlush(server);
    runLaps(other);
  }

  @Test
  void aFailureIsOneFlushedCompletionBehindTheLastSend() {
    client.send(1, 8);
    client.endpoint.disconnect();
    assertEquals(SharedRing.NO_ROOM, client.ring().claim(8));
    expectFlush(client);
    expect(server, 1, 8);
    expectFlush(server);
  }

  @Test
  void sendsAndAClaimOutliveThePeerAndTheMemoryOutlivesThem() throws IOException {
    client.send(1, 8);
    long room = server.ring().claim(MAX_BYTES);
    clients.close();
    await("the peer is missed", () -> server.events.size() == 2);
    driver.sleep(0, () -> true); // The socket's end is read a turn after the ring.
    Completion arrival = expect(server, 1, 8);
    expectFlush(server);
    server.release(arrival);
    RingEnd.write(room, 2, MAX_BYTES);
    assertEquals(1, mappings());
    server.ring().post();
    assertEquals(0, mappings());
    assertEquals(0, server.ring().memory().getLong(arrival.immediate()));
    assertEquals(SharedRing.NO_ROOM, server.ring().claim(8));
  }

  @Test
  void theMemoryCanBeReadAfterItsDeviceIsClosed() {
    client.send(1, 8);
    int offset = expect(server, 1, 8).immediate();
    ByteBuffer memory = server.ring().memory().duplicate();
    servers.close();
    server = null;
    System.gc();
    assertEquals(0, memory.getLong(offset));
  }

  @Test
  void oneSendMoreThanTheDepthFindsNoReceive() {
    reconnect(SHALLOW, SHALLOW);
    client.send(1, 8);
    client.send(2, 8);
    server.release(expect(server, 1, 8));
    client.send(3, 8);
    client.send(4, 8);
    expect(server, 2, 8);
    expect(server, 3, 8);
    expectFlush(server);
    expectFault("found no receive");
  }

  @Test
  void sendsThatAnEndWithNoRingPostsArriveInTheRing() {
    reconnect(null, DEEP);
    assertNull(client.ring());
    server.completions.arm(true);
    client.queuePair.post(client.requestOf(1, MAX_BYTES));
    client.queuePair.post(client.requestOf(2, 0));
    expect(server, 1, MAX_BYTES);
    expect(server, 2, 0);
    assertEquals(0, server.notifications);
    client.queuePair.post(client.requestOf(3, 8).solicited());
    expect(server, 3, 8);
    assertEquals(1, server.notifications);
  }

  @ParameterizedTest
  @ValueSource(ints = {MAX_BYTES + 1, Layout.MAX_PAYLOAD + 1})
  void aPostedSendThatIsLongerThanTheTermsFails(int length) {
    reconnect(null, DEEP);
    client.queuePair.post(client.requestOf(1, length));
    expectFlush(server);
    expectFault("longer than its receive");
  }

  @Test
  void immediateDataFindsNoReceive() {
    reconnect(null, DEEP);
    client.queuePair.post(client.requestOf(1, 8).immediate(5));
    expectFlush(server);
    expectFault("found no receive");
  }

  @Test
  void aSendFromTheRingWaitsForAPostedReceiveWhileOthersComeBack() {
    reconnect(DEEP, null);
    client.send(1, 8);
    AtomicInteger tries = new AtomicInteger();
    await("the sender is paused", () -> !client.trySend(tries.incrementAndGet(), 8));
    assertNull(server.poll());
    server.queuePair.post(server.requestOf(2, 8));
    expect(client, 2, 8);
    server.queuePair.post(new ReceiveRequest().receive(9).segment(server.region, 64, 8));
    assertEquals(9, next(server).id());
    assertArrayEquals(
        RingEnd.bytesOf(1, 8),
        server.region.memory().asSlice(64, 8).toArray(ValueLayout.JAVA_BYTE));
    for (int i = 1; i < tries.get(); i++) {
      server.queuePair.post(new ReceiveRequest().receive(9).segment(server.region, 64, 8));
      assertEquals(9, next(server).id());
    }
    await("the sender is resumed", () -> client.trySend(3, 8));
  }

  @Test
  void whatWasNotClaimedOrHasNotArrivedIsRefused() {
    client.ring().post();
    assertThrows(IllegalArgumentException.class, () -> client.ring().release(1));
    assertThrows(IndexOutOfBoundsException.class, () -> client.ring().claim(MAX_BYTES + 1));
    client.send(1, 8);
    expect(server, 1, 8);
  }

  @Test
  void aRingIsNotGrantedWhereNoneWouldCome() {
    assertFalse(client.source().shareRing(DEEP), "once connected");
    RingEnd fresh = new RingEnd(clients.resolve(NAME, null, Traffic.DEFAULTS, client), null);
    assertFalse(fresh.source().shareRing(new SharedRing.Terms(1, 1, Layout.MAX_PAYLOAD + 1)));
    QueuePair byHand =
        fresh
            .endpoint
            .device()
            .allocateProtectionDomain()
            .createQueuePair(fresh.queuePair.config());
    byHand.modify(new Transition.ToInit(1, Set.of()));
    assertFalse(((SharedRing.Source) byHand).shareRing(DEEP));
  }

  private void reconnect(SharedRing.Terms clientTerms, SharedRing.Terms serverTerms) {
    Pair pair = connect(clientTerms, serverTerms);
    client = pair.client;
    server = pair.server;
  }

  private Pair connect(SharedRing.Terms clientTerms, SharedRing.Terms serverTerms) {
    RingEnd caller =
        new RingEnd(clients.resolve(NAME, null, Traffic.DEFAULTS, client), clientTerms);
    caller.endpoint.connect(HANDSHAKE);
    await("the request comes", () -> !requests.isEmpty());
    RingEnd answerer = new RingEnd(requests.remove().endpoint(), serverTerms);
    answerer.endpoint.accept(HANDSHAKE);
    await("it is established", () -> answerer.events.contains("established"));
    return new Pair(caller, answerer);
  }

  private static int fill(RingEnd sender) {
    int sent = 0;
    while (sender.trySend(sent, MAX_BYTES)) {
      assertTrue(++sent <= SENDS_PER_LAP, "the ring fills");
    }
    return sent;
  }

  private void runLaps(Pair pair) {
    for (int i = 0; i < 3 * SENDS_PER_LAP; i++) {
      pair.client.send(i, MAX_BYTES);
      pair.server.release(expect(pair.server, i, MAX_BYTES));
    }
  }

  private Completion expect(RingEnd end, int number, int length) {
    Completion arrival = next(end);
    end.assertHolds(arrival, number, length);
    return arrival;
  }

  private void expectFlush(RingEnd end) {
    Completion last = next(end);
    assertEquals(RingEnd.ID + " " + Status.FLUSHED, last.id() + " " + last.status());
    assertNull(end.poll());
  }

  private void expectFault(String words) {
    await("the sender is told", () -> client.events.size() == 2);
    assertTrue(client.events.getLast().contains(words), client.events::toString);
  }

  private Completion next(RingEnd end) {
    Completion[] found = {end.poll()};
    if (found[0] == null) {
      await("a completion comes", () -> (found[0] = end.poll()) != null);
    }
    return found[0];
  }

  private void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          driver.sleep(0, () -> false);
          return condition.getAsBoolean();
        });
  }

  private long mappings() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains(root + "/") && line.contains("/rings-"))
        .count();
  }
}
