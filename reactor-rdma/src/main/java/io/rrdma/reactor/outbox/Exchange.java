package io.rrdma.reactor.outbox;

import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** One transport stream, as the outbox knows it. For the loop's thread. */
public abstract class Exchange {
  int id;
  @Nullable FrameBacklog backlog;

  /** Whether the outbox will resume it. */
  boolean waiting;

  /** Whether its last frame may still be leaving in fragments. */
  boolean sentLarge;

  /** The length of its last frame. */
  int lastBytes;

  /** The room that is set aside for its source's next message. */
  long promisedBytes;

  /** Whether it sends a stream, whose source can be made to wait. */
  boolean streams;

  public final int id() {
    return id;
  }

  public final void assignId(int stream) {
    id = stream;
  }

  public final boolean hasBacklog() {
    return backlog != null;
  }

  public final void markAsStream() {
    streams = true;
  }

  final void onSent(int length, int maxClaimBytes) {
    lastBytes = length;
    sentLarge = length > maxClaimBytes;
  }

  /** Its backlog has left, or the congestion that held it back may be over. */
  protected void resume() {}

  /** The transport could not take its backlog, which is gone. */
  protected abstract void onUnsendable(RdmaException cause);

  /** Whether it stays first in line while the connection is full, so that calls start in order. */
  protected boolean keepsPlace() {
    return false;
  }
}
