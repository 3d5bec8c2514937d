package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Where queues get their memory: a context pool, or a parent domain's allocator. */
@Tag("host")
class ShmQueueMemoryTest {
  private static final long UNIT = 8192;

  /** Gives the answers of a function, and notes what it gets back. */
  static final class Allocator implements QueueAllocator {
    final List<MemorySegment> freed = new ArrayList<>();
    private final Function<Long, Answer> answers;

    Allocator(Function<Long, Answer> answers) {
      this.answers = answers;
    }

    @Override
    public Answer allocate(long bytes, long alignment, long resourceType) {
      return answers.apply(bytes);
    }

    @Override
    public void free(MemorySegment segment, long resourceType) {
      freed.add(segment);
    }
  }

  private Device device;
  private Side side;

  @AfterEach
  void close() {
    if (side != null) {
      side.close();
      device.close();
    }
  }

  @Test
  void aThousandMostlyIdleQueuePairsHoldUnderATenthOfTheirMemory() {
    long without = bytesOfAThousand(new ContextPool(0, 0, 0));
    close();
    long with = bytesOfAThousand(ContextPool.DEFAULTS);
    assertTrue(with > 0 && with < without / 10, with + " of " + without + " bytes");
  }

  @Test
  void thePoolGrowsToItsMaximumLosesNoRequestAndShrinksToItsMinimum() {
    open(new ContextPool(UNIT - 1, 4 * UNIT - 1, 1));
    Queue<QueuePair> waiting = new ArrayDeque<>(loops(100));
    assertEquals(0, device.queueStatistics().poolBytes());
    Set<Integer> served = new HashSet<>();
    long largest = 0;
    int refusals = 0;
    while (served.size() < 100) {
      try {
        for (; !waiting.isEmpty(); waiting.remove()) {
          sendToSelf(waiting.element());
        }
      } catch (PostException full) {
        assertEquals(Reason.LIMIT_REACHED, full.reason());
        refusals++;
      }
      largest = Math.max(largest, device.queueStatistics().poolBytes());
      Completion completion = side.next();
      assertEquals(Status.SUCCESS, completion.status());
      if (completion.kind() == RECEIVE) {
        assertEquals(completion.queuePair(), completion.id());
        assertTrue(served.add(completion.queuePair()));
      }
    }
    assertTrue(refusals > 0);
    assertEquals(4 * UNIT, largest);
    assertEquals(UNIT, device.queueStatistics().poolBytes());
  }

  @Test
  void deepQueuesTakeMemoryAsTheyFillAndKeepTheirOrder() {
    open(ContextPool.DEFAULTS);
    loop(side.domain, side.config());
    long shallow = device.queueStatistics().queueBytes();
    CompletionQueue completions = side.own(device.createCompletionQueue(1024, () -> {}));
    QueuePair pair =
        loop(
            side.domain,
            QueuePairConfig.of(completions, 300, 300).withMaxSegments(3).withMaxInlineBytes(32));
    assertEquals(2 * shallow, device.queueStatistics().queueBytes());

    byte[] sent = side.fill(0, 300, 1);
    SendRequest chain = null;
    for (int i = 0; i < 300; i++) {
      pair.post(new ReceiveRequest().receive(i).segment(side.region, 1024 + i, 1));
      chain = side.sendOf(299 - i, 299 - i, 1).inline().next(chain);
    }
    pair.post(chain);
    Conformance.assertRefused(Reason.QUEUE_FULL, () -> pair.post(side.sendOf(0, 0, 1)));
    int[] next = new int[2];
    for (int i = 0; i < 600; i++) {
      Completion completion = Side.next(completions);
      assertEquals(Status.SUCCESS, completion.status());
      assertEquals(next[completion.kind() == RECEIVE ? 1 : 0]++, completion.id());
    }
    assertArrayEquals(sent, side.bytes(1024, 300));
    assertEquals(33 * shallow, device.queueStatistics().queueBytes());
    pair.close();
    assertEquals(shallow, device.queueStatistics().queueBytes());
  }

  @Test
  void aParentDomainsQueueLivesInItsAllocatorsMemory() {
    open(ContextPool.DEFAULTS);
    List<MemorySegment> given = new ArrayList<>();
    Allocator allocator =
        new Allocator(
            bytes -> {
              given.add(Arena.ofAuto().allocate(bytes, 64));
              return new QueueAllocator.Memory(given.getLast());
            });
    QueuePair pair = loop(side.own(side.domain.withAllocator(allocator)), side.config());
    sendToSelf(pair);
    side.expect(0, Status.SUCCESS);
    side.expect(pair.number(), RECEIVE);

    assertNotEquals(
        -1, given.getFirst().mismatch(Arena.ofAuto().allocate(given.getFirst().byteSize())));
    assertEquals(List.of(), allocator.freed);
    pair.close();
    assertEquals(given, allocator.freed);
  }

  @Test
  void anAllocatorMayRefuseOrLeaveItToTheDevice() {
    open(ContextPool.DEFAULTS);
    ProtectionDomain refusing =
        side.own(side.domain.withAllocator(new Allocator(_ -> new QueueAllocator.Failure())));
    Conformance.assertRefused(Reason.LIMIT_REACHED, () -> refusing.createQueuePair(side.config()));

    Allocator deferring = new Allocator(_ -> new QueueAllocator.UseDefault());
    QueuePair pair = loop(side.own(side.domain.withAllocator(deferring)), side.config());
    sendToSelf(pair);
    side.expect(0, Status.SUCCESS);
    pair.close();
    assertEquals(List.of(), deferring.freed);
  }

  @Test
  void aFailureOfTheDefaultIsReportedAsAFailure() throws IOException {
    try (Child child = Child.limited(":", "-XX:MaxDirectMemorySize=4m", "default-memory")) {
      String line = child.line();
      assertTrue(line.startsWith("LIMIT_REACHED Direct memory is full"), line);
    }
  }

  @Test
  void shortNumbersAreDistinctFitSixteenBitsAndAreUsedAgain() {
    open(ContextPool.DEFAULTS);
    Map<Integer, ProtectionDomain> domains = new HashMap<>();
    for (int i = 0; i < 1 << 16; i++) {
      ProtectionDomain domain = side.own(device.allocateShortProtectionDomain());
      domains.put(domain.shortNumber().orElseThrow() & 0xffff, domain);
    }
    assertEquals(1 << 16, domains.size());
    Conformance.assertRefused(Reason.LIMIT_REACHED, device::allocateShortProtectionDomain);
    domains.get(5).close();
    assertEquals(5, side.own(device.allocateShortProtectionDomain()).shortNumber().orElseThrow());
    assertTrue(side.domain.shortNumber().isEmpty());
  }

  private long bytesOfAThousand(ContextPool pool) {
    open(pool);
    List<QueuePair> pairs = loops(1000);
    for (int first = 0; first < 1000; first += 50) {
      pairs.subList(first, first + 50).forEach(this::sendToSelf);
      for (int i = 0; i < 100; i++) {
        assertEquals(Status.SUCCESS, side.next().status());
      }
    }
    pairs.subList(0, 50).forEach(this::sendToSelf);
    return device.queueStatistics().queueBytes();
  }

  private void open(ContextPool pool) {
    device = Devices.open("shm", pool);
    side = new Side(device);
  }

  private List<QueuePair> loops(int count) {
    QueuePairConfig pooled = side.config().with(QueuePairConfig.Feature.POOLED);
    return Stream.generate(() -> loop(side.domain, pooled)).limit(count).toList();
  }

  /** A queue pair that is connected to itself. */
  private QueuePair loop(ProtectionDomain domain, QueuePairConfig config) {
    QueuePair pair = side.own(domain.createQueuePair(config));
    Side.connect(pair::modify, AddressVector.to(side.gid(null).gid(), 0), pair.number());
    return pair;
  }

  /** Has two segments, since a send of one goes to the link without touching its queue. */
  private void sendToSelf(QueuePair pair) {
    pair.post(new ReceiveRequest().receive(pair.number()).segment(side.region, 64, 16));
    pair.post(side.sendOf(0, 0, 8).segment(side.region, 8, 8));
  }
}
