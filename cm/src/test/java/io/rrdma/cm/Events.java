package io.rrdma.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.rrdma.testing.Await;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Collects events for a test's thread. */
final class Events implements Consumer<CmEvent> {
  private final Queue<CmEvent> queue = new ConcurrentLinkedQueue<>();

  @Override
  public void accept(CmEvent event) {
    queue.add(event);
  }

  <T extends CmEvent> T take(Class<T> type) {
    Await.until("there is a " + type.getSimpleName(), () -> !queue.isEmpty());
    CmEvent event = queue.remove();
    return assertInstanceOf(type, event, event::toString);
  }

  int size() {
    return queue.size();
  }

  void assertNoMore() {
    assertEquals(List.of(), List.copyOf(queue));
  }
}
