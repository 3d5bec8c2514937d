package io.rrdma.transport.loop;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.EventPoller;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.SingleProducerSequencer;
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
final class CompletionRing
    implements Consumer<Completion>, EventPoller.Handler<CompletionRing.Slot> {
  private static final int SLOTS = 128;
  private static final int BATCH = 32;
  private static final ErrorLog ERRORS = new ErrorLog(CompletionRing.class);

  static final class Slot {
    long id;
    int length;
    Completion.Status status = Completion.Status.SUCCESS;
  }

  private final Slot[] slots = new Slot[SLOTS];
  // The wait strategy is never asked to wait: both sides poll.
  private final SingleProducerSequencer sequencer =
      new SingleProducerSequencer(SLOTS, new BusySpinWaitStrategy());
  private final EventPoller<Slot> poller =
      sequencer.newPoller(sequence -> slots[(int) sequence & (SLOTS - 1)]);
  private final Sequence drained = poller.getSequence();
  private final CompletionSink sink;
  private final Executor owner;
  private volatile CompletionQueue[] queues = {};
  private long filled = drained.get();
  private int traffic;

  CompletionRing(CompletionSink sink, Executor owner) {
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
   * publishes them together. Returns whether the ring holds any.
   */
  boolean fill() {
    long before = filled;
    for (CompletionQueue queue : queues) {
      if (isFull()) {
        break;
      }
      try {
        queue.poll(this, BATCH);
      } catch (RuntimeException | Error e) {
        drop(queue, e);
      }
    }
    long last = filled;
    if (last != before) {
      sequencer.claim(last);
      sequencer.publish(last);
    }
    return last != drained.get();
  }

  boolean isFull() {
    return filled - drained.get() > SLOTS - BATCH;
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
    traffic = 0;
    try {
      poller.poll(this);
    } catch (Exception e) {
      throw new IllegalStateException("The dispatcher throws nothing", e);
    }
    return traffic;
  }

  /**
   * Writes a completion into the next slot, for which {@link #fill} has seen that there is room.
   */
  @Override
  public void accept(Completion completion) {
    Slot slot = slots[(int) ++filled & (SLOTS - 1)];
    slot.id = completion.id();
    slot.length = completion.length();
    Completion.Status status = completion.status();
    if (slot.status != status) {
      slot.status = status;
    }
  }

  @Override
  public boolean onEvent(Slot slot, long sequence, boolean endOfBatch) {
    try {
      if (sink.onCompletion(slot.id, slot.status, slot.length)) {
        traffic++;
      }
    } catch (RuntimeException | Error e) {
      ERRORS.report("Handling a completion failed", e);
    }
    return true;
  }

  private void drop(CompletionQueue queue, Throwable cause) {
    unwatch(queue);
    owner.execute(() -> sink.onQueueFailed(queue, cause));
  }
}
