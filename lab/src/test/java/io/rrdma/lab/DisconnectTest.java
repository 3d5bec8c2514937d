package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.cm.CmEvent;
import io.rrdma.testing.Await;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.BlockingCalls;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DisconnectTest {
  /** More than the pool of control calls has threads. */
  private static final int BLOCKERS = 16;

  @AutoClose private final Pair pair = new Pair();

  @Test
  void eachEndHearsOfItWithItsQueuePairFlushed() {
    Queue<State> heard = new ConcurrentLinkedQueue<>();
    for (Pair.End end : List.of(pair.client, pair.server)) {
      end.id.onEvent(_ -> heard.add(end.queuePair.state()));
    }
    pair.client.id.disconnect();
    Await.until("both ends hear", () -> heard.size() == 2);
    assertEquals(List.of(State.ERROR, State.ERROR), List.copyOf(heard));
  }

  @Test
  void theThreadOfTheEventsLeavesTheCallsToWhoeverEndsTheQueuePairFirst() {
    Semaphore pool = new Semaphore(0);
    for (int i = 0; i < BLOCKERS; i++) {
      BlockingCalls.POOL.execute(pool::acquireUninterruptibly);
    }
    try {
      CompletableFuture.runAsync(pair.client.id::disconnect, pair.thread.driver()).join();
      assertEquals(State.READY_TO_SEND, pair.client.queuePair.state());
      pair.client.queuePair.modify(new Transition.ToError());
      pair.client.queuePair.modify(new Transition.ToError());
      pair.client.queuePair.close();
    } finally {
      pool.release(BLOCKERS);
    }
    pair.client.await(CmEvent.Disconnected.class);
    pair.server.await(CmEvent.Disconnected.class);
  }
}
