package io.rrdma.reactor.call;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.quota.Heap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class ReachTest {
  private final Reach reach = new Reach();

  @AfterEach
  void close() {
    reach.close();
    assertEquals(0, reach.bytes());
  }

  @Test
  void aSlowSourceIsAskedFurtherAheadUntilItsMessagesHaveToWait() {
    slowBatch(1000);
    slowBatch(2000);
    assertEquals(3000, reach.bytes());
    reach.onCongested();
    slowBatch(4000);
    assertEquals(1500, reach.bytes());
  }

  @Test
  void allStreamsTogetherReachNoFurtherThanAPartOfTheHeap() {
    for (int i = 0; i < 4; i++) {
      slowBatch(Heap.BYTES / 40);
    }
    assertTrue(reach.bytes() > 0 && reach.bytes() <= Heap.BYTES / 16, reach.bytes() + " bytes");
  }

  private void slowBatch(long room) {
    long startNs = System.nanoTime();
    Await.until("the batch is slow", () -> System.nanoTime() - startNs > 2_000_000);
    reach.onAsked(4, 4, room);
  }
}
