package io.rrdma.reactor.call;

import io.rrdma.reactor.outbox.Exchange;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a call, as its table and its flows know it. A call that has ended keeps its place in
 * the table until its last frame has left. For the loop's thread, unless a method says otherwise.
 */
abstract class OpenCall extends Exchange {
  final Loop loop;
  final CallErrors errors;

  /** Whether a table has it. */
  boolean listed;

  /** Whether its outcome is decided. */
  boolean ended;

  boolean hasDeadline;
  long deadlineNs;
  @Nullable LoopTimer timer;

  OpenCall(Loop loop, CallErrors errors) {
    this.loop = loop;
    this.errors = errors;
  }

  /** A frame other than the first. */
  abstract void onFrame(int type, DirectBuffer buffer, int offset, int length);

  /** The session has ended. */
  abstract void onLost(RdmaException cause);

  /** This end cannot go on: the deadline has passed, or a message cannot be sent or received. */
  public abstract void onFailure(RdmaException cause);

  /** The local subscriber has asked for more. */
  abstract void onDemand();

  /** The local subscriber has cancelled. */
  abstract void onCancel();

  /** The local publisher has ended, with its last frame sent if {@code lastSent}. */
  abstract void onSourceComplete(boolean lastSent);

  abstract void onSourceError(Throwable error);

  /** Fails the call for an error that Reactor rethrew and did not signal. Any thread may call. */
  final void onFatal(Throwable error) {
    loop.execute(
        () -> {
          if (!ended) {
            onSourceError(error);
          }
        });
  }

  /** The local publisher's next message is about to be sent. */
  void beforeMessage() {}

  /** What the call fails with when its deadline passes. */
  RdmaException whyLate() {
    return CallErrors.timedOut();
  }

  final void startTimer() {
    timer = loop.timer(() -> onFailure(whyLate()));
    timer.setAt(deadlineNs);
  }

  @Override
  protected final void onUnsendable(RdmaException cause) {
    ended = false; // Whatever end it had decided on has gone with the backlog.
    onFailure(cause);
  }
}
