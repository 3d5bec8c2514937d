package io.rrdma.transport.loop;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.EventPoller;
import com.lmax.disruptor.InsufficientCapacityException;
import com.lmax.disruptor.RingBuffer;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.driver.ErrorLog;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Carries completions from the thread that polls the queues ({@link #fill}, {@link #arm}) to the
 * thread that owns the connections ({@link #drain}), which may be the same one.
 */
final class CompletionRing {
  private static final int SLOTS = 256;
  private static final int BATCH = 32;
  private static final ErrorLog ERRORS = new ErrorLog(CompletionRing.class);

  private static final class Slot {
    long id;
    int length;
    Completion.Status status = Completion.Status.SUCCESS;
  }

  private final RingBuffer<Slot> ring =
      RingBuffer.createSingleProducer(Slot::new, SLOTS, new BusySpinWaitStrategy());
  private final EventPoller<Slot> poller = ring.newPoller();
  private final Consumer<Completion> publisher = this::publish;
  private final EventPoller.Handler<Slot> dispatcher = (slot, _, _) -> dispatch(slot);
  private final CompletionSink sink;
  private final Executor owner;
  private volatile CompletionQueue[] queues = {};
  private int traffic;

  CompletionRing(CompletionSink sink, Executor owner) {
    this.sink = sink;
    this.owner = owner;
    ring.addGatingSequences(poller.getSequence());
  }

  synchronized void watch(CompletionQueue queue) {
    CompletionQueue[] more = Arrays.copyOf(queues, queues.length + 1);
    more[queues.length] = queue;
    queues = more;
  }

  synchronized void unwatch(CompletionQueue queue) {
    queues = Arrays.stream(queues).filter(q -> !q.equals(queue)).toArray(CompletionQueue[]::new);
  }

  /** Moves as many completions as the ring has room for, up to a batch from each queue. */
  int fill() {
    int moved = 0;
    for (CompletionQueue queue : queues) {
      if (isFull()) {
        break;
      }
      try {
        moved += queue.poll(publisher, BATCH);
      } catch (RuntimeException e) {
        drop(queue, e);
      }
    }
    return moved;
  }

  boolean isFull() {
    return !ring.hasAvailableCapacity(BATCH);
  }

  void arm() {
    for (CompletionQueue queue : queues) {
      try {
        queue.arm(false);
      } catch (RuntimeException e) {
        drop(queue, e);
      }
    }
  }

  boolean isEmpty() {
    return ring.getCursor() == poller.getSequence().get();
  }

  /** Hands the waiting completions to the sink, and returns how many were traffic. */
  int drain() {
    traffic = 0;
    try {
      poller.poll(dispatcher);
    } catch (Exception e) {
      throw new IllegalStateException("The dispatcher throws nothing", e);
    }
    return traffic;
  }

  private void publish(Completion completion) {
    long sequence;
    try {
      sequence = ring.tryNext();
    } catch (InsufficientCapacityException e) {
      throw new IllegalStateException("A queue returned more completions than were asked for", e);
    }
    Slot slot = ring.get(sequence);
    slot.id = completion.id();
    slot.length = completion.length();
    Completion.Status status = completion.status();
    if (slot.status != status) {
      slot.status = status;
    }
    ring.publish(sequence);
  }

  private boolean dispatch(Slot slot) {
    try {
      if (sink.onCompletion(slot.id, slot.status, slot.length)) {
        traffic++;
      }
    } catch (RuntimeException | Error e) {
      ERRORS.report("Handling a completion failed", e);
    }
    return true;
  }

  private void drop(CompletionQueue queue, RuntimeException cause) {
    unwatch(queue);
    owner.execute(() -> sink.onQueueFailed(queue, cause));
  }
}
