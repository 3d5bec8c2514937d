package io.rrdma.transport.memory;

import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.QueuePair;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The grants whose keys a work request has yet to tie to the connection. They are posted one at a
 * time, ahead of the operations that wait, and need nothing from the peer's program.
 */
public final class Binds {
  /** The slot in their ids, which no operation has on a device that binds. */
  static final int SLOT = WorkId.MAX_SLOTS - 1;

  private record Pending(MemoryRegion region, Runnable onBound) {}

  private final QueuePair queuePair;
  private final Agenda agenda;
  private final Queue<Pending> pending = new ArrayDeque<>(0);
  private boolean due;

  /** Whether the first is posted. One that has failed stays so, and ends with its connection. */
  private boolean posted;

  Binds(QueuePair queuePair, Agenda agenda) {
    this.queuePair = queuePair;
    this.agenda = agenda;
  }

  void add(MemoryRegion region, Runnable onBound) {
    pending.add(new Pending(region, onBound));
    due = !posted;
    agenda.flushLater();
  }

  boolean isEmpty() {
    return pending.isEmpty();
  }

  boolean isDue() {
    return due;
  }

  /** Takes one slot of the send queue. */
  void post() {
    due = false;
    queuePair.bind(WorkId.of(agenda.owner, WorkId.OPERATION, SLOT), pending.element().region());
    posted = true;
  }

  /** Whether a completion with this slot is a bind's. */
  boolean owns(int slot) {
    return slot == SLOT && posted;
  }

  void onCompleted() {
    Pending bound = pending.remove();
    posted = false;
    due = !pending.isEmpty();
    agenda.flushLater();
    bound.onBound().run();
  }
}
