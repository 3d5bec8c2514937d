package io.rrdma.transport.link;

import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.Transition;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Ends a queue pair's use of a shared receive queue. Nothing is flushed from such a queue, and a
 * destroy removes the completions that were not polled, whose buffers would be lost. So the queue
 * pair goes to the error state, the device says that it takes no more receives, and then the flush
 * of one more send marks the end of its completions.
 */
public final class Drain {
  /** A device that leaves a step out costs a close this long. */
  private static final long PATIENCE_NS = TimeUnit.MILLISECONDS.toNanos(200);

  private static final long HEAP_RETRY_NS = TimeUnit.MILLISECONDS.toNanos(2);

  private enum Stage {
    IN_USE,
    STOPPING,
    STOPPED,
    MARKED,
    OVER
  }

  final Agenda agenda;

  private final SharedReceives shared;
  private final QueuePair queuePair;
  private final BiConsumer<Runnable, Consumer<@Nullable RdmaException>> control;
  private final LoopTimer deadline;
  private Stage stage = Stage.IN_USE;
  private boolean tookLastReceive;
  private @Nullable Runnable then;

  /**
   * Makes one that has not started.
   *
   * @param control makes a call that may block, and tells the loop its failure or null
   */
  public Drain(
      SharedReceives shared,
      QueuePair queuePair,
      Agenda agenda,
      BiConsumer<Runnable, Consumer<@Nullable RdmaException>> control,
      Function<Runnable, LoopTimer> timers) {
    this.shared = shared;
    this.queuePair = queuePair;
    this.agenda = agenda;
    this.control = control;
    deadline = timers.apply(this::finish);
  }

  /** Runs an action once the queue pair may be destroyed, and again while the heap is full. */
  public void andThen(Runnable action) {
    if (start()) {
      action.run();
    } else {
      then = action;
    }
  }

  /** Starts unless it has, and returns whether it is over. If not, a flush follows when it is. */
  boolean start() {
    if (stage == Stage.IN_USE) {
      control.accept(() -> queuePair.modify(new Transition.ToError()), this::onStopped);
      stage = Stage.STOPPING;
    }
    return stage == Stage.OVER;
  }

  void onLastReceive() {
    tookLastReceive = true;
    mark();
  }

  /** Waits no longer. */
  public void finish() {
    deadline.cancel();
    stage = Stage.OVER;
    agenda.flushLater();
    try {
      if (then != null) {
        then.run();
        then = null;
      }
    } catch (OutOfMemoryError full) {
      deadline.set(HEAP_RETRY_NS);
    }
  }

  private void onStopped(@Nullable RdmaException failure) {
    deadline.set(PATIENCE_NS);
    if (failure == null) {
      stage = Stage.STOPPED;
      mark();
    }
  }

  private void mark() {
    if (stage == Stage.STOPPED && (tookLastReceive || !shared.reportsLastReceives())) {
      stage = Stage.MARKED;
      shared.postMark(queuePair);
    }
  }
}
