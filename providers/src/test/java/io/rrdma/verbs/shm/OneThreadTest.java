package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.EngineOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * On a device for one thread a handler is shown the completion queue's own entry. A receive that is
 * posted to a failed queue pair completes at once, which fills the queue here.
 */
class OneThreadTest {
  private static final int CAPACITY = 100;

  private final Driver driver = new Driver();
  private final List<Long> polled = new ArrayList<>();
  private ShmFabric fabric;
  private ProtectionDomain domain;
  private MemoryRegion region;
  private CompletionQueue completions;
  private long posted;

  @BeforeEach
  void open(@TempDir Path directory) {
    driver.lendTo(Thread.currentThread());
    fabric = new ShmFabric(driver, new EngineOptions(true, false, directory));
    domain = fabric.device.allocateProtectionDomain();
    region = domain.register(RawMemory.allocate(8), Set.of(MemoryAccess.LOCAL_WRITE));
    completions = fabric.device.createCompletionQueue(CAPACITY, () -> {});
  }

  @AfterEach
  void close() {
    fabric.close();
    driver.close();
  }

  @Test
  void aCompletionStaysAsItIsWhileItsHandlerAddsOthersAndTheQueueGrows() {
    QueuePair pair = failedPair();
    complete(pair);
    int count =
        completions.poll(
            completion -> {
              long id = completion.id();
              complete(pair);
              complete(pair);
              assertEquals(id, completion.id());
              polled.add(id);
            },
            CAPACITY - 1);
    assertEquals(CAPACITY - 1, count);
    completions.poll(completion -> polled.add(completion.id()), Integer.MAX_VALUE);
    assertEquals(LongStream.range(0, posted).boxed().toList(), polled);
  }

  @Test
  void aHandlerThatClosesAQueuePairLeavesTheOthersCompletionsInOrder() {
    QueuePair kept = failedPair();
    QueuePair closed = failedPair();
    for (int i = 0; i < 9; i++) {
      complete(i % 3 == 0 ? kept : closed);
    }
    completions.poll(
        completion -> {
          if (completion.id() == 1) {
            closed.close();
            complete(kept);
          }
          polled.add(completion.id());
        },
        CAPACITY);
    assertEquals(List.of(0L, 1L, 3L, 6L, 9L), polled);
  }

  @Test
  void theQueueHoldsItsCapacityAndNoMore() {
    QueuePair pair = failedPair();
    for (int i = 0; i < CAPACITY; i++) {
      complete(pair);
    }
    assertEquals(0, completions.poll(_ -> {}, 0));
    assertEquals(1, completions.poll(_ -> {}, 1));
    complete(pair);
    complete(pair);
    RdmaException overrun = assertThrows(RdmaException.class, () -> completions.poll(_ -> {}, 1));
    assertTrue(overrun.getMessage().contains("overran"), overrun.getMessage());
  }

  private QueuePair failedPair() {
    QueuePair pair = domain.createQueuePair(QueuePairConfig.of(completions, 1, 2 * CAPACITY));
    pair.modify(new Transition.ToInit(1, Set.of()));
    pair.modify(new Transition.ToError());
    return pair;
  }

  private void complete(QueuePair pair) {
    pair.post(new ReceiveRequest().receive(posted++).segment(region, 0, 8));
  }
}
