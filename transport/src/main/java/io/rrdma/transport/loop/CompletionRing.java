package io.rrdma.transport.loop;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.SingleProducerSequencer;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.engine.ReceiveFeed;
import io.rrdma.verbs.report.ErrorLog;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Carries completions from the thread that polls the queues ({@link #fill}, {@link #arm}) to the
 * thread that owns the connections ({@link #drain}), which may be the same one.
 */
final class CompletionRing implements Consumer<Completion>, ReceiveFeed {
  private static final int SLOTS = 128;
  private static final int BATCH = 32;

  static final class Slot {
    long id;
    int length;
    Completion.Status status = Completion.Status.SUCCESS;
  }

  private final Slot[] slots = new Slot[SLOTS];
  // The wait strategy is never asked to wait: both sides poll.
  private final SingleProducerSequencer sequencer =
      new SingleProducerSequencer(SLOTS, new BusySpinWaitStrategy());
  private final Sequence drained = new Sequence();
  private final CompletionSink sink;
  private final Executor owner;
  private final ErrorLog errors;
  private volatile CompletionQueue[] queues = {};
  private long filled = drained.get();

  CompletionRing(CompletionSink sink, Executor owner, ErrorLog errors) {
    this.errors = errors;
    this.sink = sink;
    this.owner = owner;
    Arrays.setAll(slots, _ -> new Slot());
  }

  synchronized void watch(CompletionQueue queue) {
    CompletionQueue[] more = Arrays.copyOf(queues, queues.length + 1);
    more[queues.length] = queue;
    queues = more;
  }

  synchronized void unwatch(CompletionQueue queue) {
    queues = Arrays.stream(queues).filter(q -> !q.equals(queue)).toArray(CompletionQueue[]::new);
  }

  /**
   * Moves as many completions as the ring has room for, up to a batch from each queue, and
   * publishes them together.
   */
  void fill() {
    collect();
    if (filled != sequencer.getCursor()) {
      publish();
    }
  }

  /** For one thread in both roles: {@link #fill}, then {@link #drain}. */
  int fillAndDrain() {
    collect();
    return filled == drained.get() ? 0 : drain(true);
  }

  /** The feed stops here too, which leaves room for the batch that a poll adds after it. */
  boolean isFull() {
    return filled - drained.get() >= SLOTS - BATCH;
  }

  /** Grows with each completion that is moved. */
  long filled() {
    return filled;
  }

  /** Grows with each completion that is drained. */
  long drained() {
    return drained.get();
  }

  void arm() {
    for (CompletionQueue queue : queues) {
      try {
        queue.arm(false);
      } catch (RuntimeException | Error e) {
        drop(queue, e);
      }
    }
  }

  boolean isEmpty() {
    return sequencer.getCursor() == drained.get();
  }

  /** Hands the waiting completions to the sink, and returns how many were traffic. */
  int drain() {
    return drain(false);
  }

  /** One call, since the compiler inlines nothing into the rare branch of a polling method. */
  private int drain(boolean publishFirst) {
    // An EventPoller would do the same, for a call and some fifty instructions more.
    long last = publishFirst ? publish() : sequencer.getCursor();
    int traffic = 0;
    for (long sequence = drained.get(); sequence != last; ) {
      Slot slot = slots[(int) ++sequence & (SLOTS - 1)];
      try {
        if (sink.onCompletion(slot.id, slot.status, slot.length)) {
          traffic++;
        }
      } catch (RuntimeException | Error e) {
        errors.report("Handling a completion failed", e);
      }
    }
    drained.set(last);
    return traffic;
  }

  /**
   * Writes a completion into the next slot, for which {@link #fill} has seen that there is room.
   */
  @Override
  public void accept(Completion completion) {
    add(completion.id(), completion.status(), completion.length());
  }

  @Override
  public boolean tryAdd(long id, int length) {
    if (isFull()) {
      return false;
    }
    add(id, Completion.Status.SUCCESS, length);
    return true;
  }

  private void add(long id, Completion.Status status, int length) {
    Slot slot = slots[(int) ++filled & (SLOTS - 1)];
    slot.id = id;
    slot.length = length;
    if (slot.status != status) {
      slot.status = status;
    }
  }

  private void collect() {
    CompletionQueue[] watched = queues;
    if (watched.length == 1) { // A loop around the call would cost more than an idle poll does.
      poll(watched[0]);
    } else {
      for (CompletionQueue queue : watched) {
        poll(queue);
      }
    }
  }

  private long publish() {
    long last = filled;
    sequencer.claim(last);
    sequencer.publish(last);
    return last;
  }

  private void poll(CompletionQueue queue) {
    try {
      if (!isFull()) {
        queue.poll(this, BATCH);
      }
    } catch (RuntimeException | Error e) {
      drop(queue, e);
    }
  }

  private void drop(CompletionQueue queue, Throwable cause) {
    owner.execute(() -> sink.onQueueFailed(queue, cause));
    unwatch(queue);
  }
}
