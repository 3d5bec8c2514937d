package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Backlog;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end's state of one transport stream, for the loop's thread. A call that has ended keeps its
 * place in the session until its last frame has left.
 */
abstract class Exchange {
  int id;
  @Nullable Session session;
  @Nullable LoopTimer deadline;

  /** Whether the session's table has it. */
  boolean listed;

  /** Whether its outcome is decided. */
  boolean ended;

  @Nullable Backlog backlog;

  /** Whether the outbox will resume it. */
  boolean waiting;

  /** Whether its last frame may still be leaving in fragments. */
  boolean sentLarge;

  /** The room that is set aside for its source's next message. */
  long promisedBytes;

  /** Whether it sends a stream, whose source can be made to wait. */
  boolean streams;

  /** What its backlog is charged as a stream's. */
  long streamedBytes;

  final Session session() {
    return Objects.requireNonNull(session);
  }

  /** Its backlog has left, or the congestion that held it back may be over. */
  abstract void resume();

  /** Whether it stays first in line while the connection is full, so that calls start in order. */
  boolean keepsPlace() {
    return false;
  }

  final void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel();
    }
  }

  /** An exchange that is a call. */
  abstract static class OfCall extends Exchange {
    /** A frame other than the first. */
    abstract void onFrame(int type, DirectBuffer buffer, int offset, int length);

    /** The session has ended. */
    abstract void onLost(RdmaException cause);

    /** One of the call's messages could not be sent or received. */
    abstract void onMessageFailed(RdmaException cause);

    /** The local subscriber has asked for more. */
    abstract void onDemand();

    /** The local subscriber has cancelled. */
    abstract void onCancel();

    /** The local publisher has ended, with its last frame sent if {@code lastSent}. */
    abstract void onSourceComplete(boolean lastSent);

    abstract void onSourceError(Throwable error);

    /** Any thread may call. */
    abstract ErrorLog errors();

    /** Fails the call for an error that Reactor rethrew and did not signal. Any thread may call. */
    final void onFatal(Throwable error) {
      session()
          .execute(
              () -> {
                if (!ended) {
                  onSourceError(error);
                }
              });
    }
  }
}
