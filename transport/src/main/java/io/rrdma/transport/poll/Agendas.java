package io.rrdma.transport.poll;

import io.rrdma.verbs.report.ErrorLog;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A loop's agendas: all of them by a work request's id, and in order those that want a flush. */
public final class Agendas {
  private final ErrorLog errors;
  private final BitSet used = new BitSet();
  private @Nullable Agenda[] byIndex = new Agenda[16];
  private Agenda[] unflushed = new Agenda[16];
  private int unflushedCount;
  private int generation;

  public Agendas(ErrorLog errors) {
    this.errors = errors;
  }

  public Agenda add() {
    int index = used.nextClearBit(0);
    if (index == byIndex.length) {
      byIndex = Arrays.copyOf(byIndex, 2 * index);
    }
    Agenda agenda = new Agenda(this, WorkId.owner(++generation, index));
    used.set(index);
    byIndex[index] = agenda;
    return agenda;
  }

  /** Flushes those that are listed now, and returns how many had traffic. */
  public int flush() {
    int count = unflushedCount;
    if (count == 0) {
      return 0;
    }
    int traffic = 0;
    for (int i = 0; i < count; i++) {
      Agenda agenda = unflushed[i];
      agenda.listed = false;
      try {
        traffic += agenda.work != null && agenda.work.flush() ? 1 : 0;
      } catch (RuntimeException | Error e) {
        errors.report("Flushing a connection failed", e);
      }
    }
    unflushedCount -= count;
    if (unflushedCount > 0) {
      System.arraycopy(unflushed, count, unflushed, 0, unflushedCount);
    }
    return traffic;
  }

  boolean hasUnflushed() {
    return unflushedCount > 0;
  }

  /** Who waits for this completion, or null if its connection has gone. */
  Agenda.@Nullable Work find(long id) {
    Agenda agenda = byIndex[WorkId.index(id)];
    return agenda != null && agenda.owner == WorkId.ownerOf(id) ? agenda.work : null;
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  void list(Agenda agenda) {
    if (unflushedCount == unflushed.length) {
      unflushed = Arrays.copyOf(unflushed, 2 * unflushedCount);
    }
    if (unflushed[unflushedCount++] != agenda) {
      unflushed[unflushedCount - 1] = agenda;
    }
    agenda.listed = true;
  }

  void remove(Agenda agenda) {
    used.clear(WorkId.index(agenda.owner));
    byIndex[WorkId.index(agenda.owner)] = null;
  }
}
