package io.rrdma.transport.loop;

import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.EventPoller;
import com.lmax.disruptor.InsufficientCapacityException;
import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.rrdma.verbs.report.ErrorLog;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Carries tasks from any thread to one consumer. A task that is accepted runs exactly once. */
final class CommandRing {
  private static final int BATCH = 256;

  private static final class Slot {
    @Nullable Runnable task;
  }

  private final ErrorLog errors;
  private final RingBuffer<Slot> ring;
  private final EventPoller<Slot> poller;
  private final EventPoller.Handler<Slot> runner = (slot, _, _) -> run(slot);
  private final Sequence ran;
  private volatile boolean closed;
  private int drained;

  CommandRing(int slots, ErrorLog errors) {
    this.errors = errors;
    // The wait strategy is never asked to wait: the consumer polls.
    ring =
        RingBuffer.createMultiProducer(
            Slot::new, BitUtil.findNextPositivePowerOfTwo(slots), new BusySpinWaitStrategy());
    poller = ring.newPoller();
    ran = poller.getSequence();
    ring.addGatingSequences(ran);
  }

  /** Returns false if the ring is full or closed. */
  boolean offer(Runnable task) {
    long sequence;
    try {
      sequence = ring.tryNext();
    } catch (InsufficientCapacityException full) {
      return false;
    }
    // The claim was a full fence: either close() sees the claim, or this sees the flag.
    boolean accepted = !closed;
    ring.get(sequence).task = accepted ? task : null;
    ring.publish(sequence);
    return accepted;
  }

  boolean isEmpty() {
    return ring.getCursor() == ran.get();
  }

  /** Runs a batch of tasks, and returns how many. */
  int drain() {
    drained = 0;
    try {
      poller.poll(runner);
    } catch (Exception | Error e) {
      errors.report("A task on a loop's thread failed", e);
    }
    return drained;
  }

  /** Refuses further tasks, and runs those that were accepted. */
  void close() {
    closed = true;
    for (long last = ring.getCursor(); ran.get() < last; ) {
      if (drain() == 0) {
        Thread.yield();
      }
    }
  }

  private boolean run(Slot slot) {
    Runnable task = slot.task;
    slot.task = null;
    drained++;
    if (task != null) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        // Caught here, because the poller would offer the same slot again.
        errors.report("A task on a loop's thread failed", e);
      }
    }
    return drained < BATCH;
  }
}
