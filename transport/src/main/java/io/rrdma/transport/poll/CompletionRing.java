package io.rrdma.transport.poll;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.SingleProducerSequencer;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.report.ErrorLog;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Carries completions from the thread that polls the queues ({@link #fill}, {@link #arm}) to the
 * thread that owns the connections ({@link #drain}), which may be the same one.
 */
final class CompletionRing implements Consumer<Completion> {
  private static final int SLOTS = 128;
  private static final int BATCH = 32;

  private static final class Slot {
    long id;
    int length;
    int immediate;
    int queuePair;
    Completion.Status status = Completion.Status.SUCCESS;
  }

  private record Watched(CompletionQueue queue, Consumer<Throwable> onFailure) {}

  private final Slot[] slots = new Slot[SLOTS];

  // The wait strategy is never asked to wait: both sides poll.
  private final SingleProducerSequencer sequencer =
      new SingleProducerSequencer(SLOTS, new BusySpinWaitStrategy());
  private final Sequence drained = new Sequence();
  private final Agendas agendas;
  private final ErrorLog errors;
  private volatile Watched[] queues = {};
  private long filled = drained.get();

  CompletionRing(Agendas agendas, ErrorLog errors) {
    this.agendas = agendas;
    this.errors = errors;
    Arrays.setAll(slots, _ -> new Slot());
  }

  synchronized void watch(CompletionQueue queue, Consumer<Throwable> onFailure) {
    Watched[] more = Arrays.copyOf(queues, queues.length + 1);
    more[queues.length] = new Watched(queue, onFailure);
    queues = more;
  }

  synchronized void unwatch(CompletionQueue queue) {
    queues = Arrays.stream(queues).filter(w -> !w.queue.equals(queue)).toArray(Watched[]::new);
  }

  /** Moves up to a batch from each queue, as far as there is room. Returns whether it moved any. */
  boolean fill() {
    long before = filled;
    for (Watched watched : queues) {
      try {
        if (!isFull()) {
          watched.queue.poll(this, BATCH);
        }
      } catch (RuntimeException | Error e) {
        drop(watched, e);
      }
    }
    if (filled == before) {
      return false;
    }
    sequencer.claim(filled);
    sequencer.publish(filled);
    return true;
  }

  /** Whether a batch may not fit. */
  boolean isFull() {
    return filled - drained.get() > SLOTS - BATCH;
  }

  /** Grows with each completion that is drained. */
  long drained() {
    return drained.get();
  }

  void arm() {
    for (Watched watched : queues) {
      try {
        watched.queue.arm(false);
      } catch (RuntimeException | Error e) {
        drop(watched, e);
      }
    }
  }

  boolean isEmpty() {
    return sequencer.getCursor() == drained.get();
  }

  /** Hands each waiting completion to its connection, and returns how many were traffic. */
  int drain() {
    long last = sequencer.getCursor();
    int traffic = 0;
    for (long sequence = drained.get(); sequence != last; ) {
      Slot slot = slots[(int) ++sequence & (SLOTS - 1)];
      Agenda.Work work = agendas.find(slot.id);
      try {
        if (work != null
            && work.onCompletion(
                slot.id, slot.status, slot.immediate, slot.length, slot.queuePair)) {
          traffic++;
        }
      } catch (RuntimeException | Error e) {
        errors.report("Handling a completion failed", e);
      }
    }
    drained.set(last);
    return traffic;
  }

  /** Writes a completion into the next slot, for which {@link #fill} has seen room. */
  @Override
  public void accept(Completion completion) {
    Slot slot = slots[(int) ++filled & (SLOTS - 1)];
    slot.id = completion.id();
    slot.length = completion.length();
    slot.immediate = completion.immediate();
    slot.queuePair = completion.queuePair();
    if (slot.status != completion.status()) { // Storing a reference costs a collector barrier.
      slot.status = completion.status();
    }
  }

  private void drop(Watched watched, Throwable cause) {
    try {
      watched.onFailure.accept(cause);
      unwatch(watched.queue);
    } catch (OutOfMemoryError full) {
      errors.report("A failed queue is polled again, since the heap is full", full);
    }
  }
}
