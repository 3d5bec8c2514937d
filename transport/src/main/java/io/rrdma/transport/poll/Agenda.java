package io.rrdma.transport.poll;

import io.rrdma.verbs.Completion;
import org.jspecify.annotations.Nullable;

/** One connection's place in its loop, and what it has to do when the turn ends. */
public final class Agenda {
  /**
   * A connection's part of a turn. Each call tells whether there was traffic; a heartbeat is none.
   */
  public interface Work {
    boolean onCompletion(
        long id, Completion.Status status, int immediate, int length, int queuePair);

    /** Posts what the turn has produced. */
    boolean flush();
  }

  /** What the ids of the connection's work requests start with. */
  public final long owner;

  @Nullable Work work;
  boolean listed;
  private final Agendas table;
  private boolean refused;
  private boolean roomMade;

  Agenda(Agendas table, long owner) {
    this.table = table;
    this.owner = owner;
  }

  /** Sets who takes the completions and flushes. With null they are ignored. */
  public void assign(@Nullable Work taker) {
    work = taker;
  }

  /** Passes on a completion whose id does not name this one, and tells whether it was traffic. */
  public boolean pass(long id, Completion.Status status, int immediate, int length, int queuePair) {
    return work != null && work.onCompletion(id, status, immediate, length, queuePair);
  }

  public void flushLater() {
    if (!listed) {
      table.list(this);
    }
  }

  /** Notes whether something was taken, to flush it or to report when it may be tried again. */
  public boolean answer(boolean taken) {
    if (taken) {
      flushLater();
    } else {
      refused = true;
    }
    return taken;
  }

  public boolean hasRefused() {
    return refused;
  }

  public void onRoomMade() {
    roomMade = true;
    flushLater();
  }

  /** Whether something that was refused may now be taken. True once for each such change. */
  public boolean becameWritable() {
    boolean writable = roomMade && refused;
    roomMade = false;
    refused &= !writable;
    return writable;
  }

  /** Leaves the place to another connection. */
  public void close() {
    work = null;
    table.remove(this);
  }
}
