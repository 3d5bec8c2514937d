package io.rrdma.reactor.call;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.junit.jupiter.api.Test;

class HandoffTest {
  @Test
  @SuppressWarnings("unchecked")
  void aMessageIsNotTakenUntilItsOfferHasEnded() throws ReflectiveOperationException {
    Handoff<String> handoff = new Handoff<>(256);
    Field queue = Handoff.class.getDeclaredField("queue");
    queue.setAccessible(true);
    List<String> taken = new ArrayList<>();

    // An offer first stores its message in the slot, and then moves the index.
    ((AtomicReferenceArray<String>) queue.get(handoff)).set(0, "first");
    handoff.drain(taken::add);
    assertEquals(List.of(), taken);

    ((AtomicReferenceArray<String>) queue.get(handoff)).set(0, null);
    handoff.offer("first");
    handoff.offer("second");
    handoff.drain(taken::add);
    assertEquals(List.of("first", "second"), taken);
  }
}
