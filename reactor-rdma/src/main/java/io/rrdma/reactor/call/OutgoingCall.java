package io.rrdma.reactor.call;

import io.rrdma.reactor.Call;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.util.context.Context;

/**
 * A call at the end that made it. Until its first frame has left, it can move to another session.
 */
final class OutgoingCall<I, O> extends OpenCall implements Runnable, Requester.Waiter {
  private final Requester.Target target;
  private final int kind;
  private final RouteSpec<I, O> route;

  /** The request, or for a duplex call the publisher of the requests. */
  private final Object input;

  private final byte[] metadata;
  private final Inflow<O> replies;
  private @Nullable CallTable table;
  private @Nullable Outflow<I> requests;
  private boolean encoded;
  private boolean sent;

  /** A timeout of 0 is none. A call that is made on behalf of another ends no later than that. */
  OutgoingCall(
      Requester.Target target,
      int kind,
      RouteSpec<I, O> route,
      Object input,
      long timeoutNs,
      byte[] metadata,
      CoreSubscriber<? super O> subscriber) {
    super(target.loop(), target.errors());
    this.target = target;
    this.kind = kind;
    this.route = route;
    this.input = input;
    this.metadata = metadata;
    replies = new Inflow<>(this, loop, subscriber);
    Context context = subscriber.currentContext();
    if (!context.isEmpty()
        && context.getOrDefault(Call.class, (Object) null) instanceof Call parent) {
      long leftNs = parent.timeLeft().map(CallFrames::timeoutNs).orElse(timeoutNs);
      timeoutNs = timeoutNs == 0 ? leftNs : Math.min(timeoutNs, leftNs);
    }
    hasDeadline = timeoutNs != 0;
    deadlineNs = hasDeadline ? System.nanoTime() + timeoutNs : 0;
  }

  /** Greets the subscriber on this thread, and goes on with {@link #run} on the loop. */
  void start() {
    replies.greet();
    RdmaException refusal = target.submit(this);
    if (refusal != null) {
      target.count(CallCounter.CALLS_MADE);
      fail(refusal);
    }
  }

  @Override
  public void run() {
    replies.start();
    if (!replies.isOpen()) {
      ended = true;
      return;
    }
    target.countMade();
    try {
      if (hasDeadline) {
        startTimer();
      }
      target.dispatch(this);
    } catch (OutOfMemoryError e) {
      onFailure(Limits.noHeap(e));
    }
  }

  @Override
  public void onSession(CallTable offered) {
    RdmaException refusal = offered.open(this);
    if (refusal == null) {
      table = offered;
      resume();
    } else {
      onFailure(refusal);
    }
  }

  /** Looks for a session again, unless the first frame has left. Returns whether it did. */
  boolean moveIfUnsent() {
    if (sent || ended) {
      return false;
    }
    leave();
    table = null;
    encoded = false;
    target.dispatch(this);
    return true;
  }

  @Override
  protected boolean keepsPlace() {
    return !sent;
  }

  @Override
  protected void resume() {
    if (ended) {
      table().release(this);
    } else if (requests != null) {
      requests.pump();
    } else if (!encoded) {
      sendOpening();
    } else if (!sent) {
      onSent();
    }
  }

  @Override
  void onFrame(int type, DirectBuffer buffer, int offset, int length) {
    boolean single = kind == CallFrames.REQUEST;
    if (!sent) {
      throw new CallViolation("an answer to a call that was not made");
    } else if (type == CallFrames.LAST && single) {
      close();
      O reply = decode(buffer, offset, length);
      if (reply != null) {
        replies.last(reply);
      }
    } else if (type == CallFrames.NEXT && !single) {
      O reply = replies.admit() ? decode(buffer, offset, length) : null;
      if (reply != null) {
        replies.next(reply);
      }
    } else if (type == CallFrames.COMPLETE) {
      close();
      replies.finish(null);
    } else if (type == CallFrames.ERROR) {
      CallException error = errors.ofCall(route, Failure.read(buffer, offset, length), null);
      close();
      signal(error);
    } else if (type == CallFrames.DEMAND && requests != null) {
      requests.addDemand(CallFrames.demand(buffer, offset, length));
    } else if (type == CallFrames.CANCEL && requests != null) {
      requests.cancel();
    } else {
      throw new CallViolation("a frame of type " + type + " that its call does not allow");
    }
  }

  @Override
  void onLost(RdmaException cause) {
    if (!moveIfUnsent()) {
      close();
      fail(cause);
    }
  }

  @Override
  public void onFailure(RdmaException cause) {
    onCancel();
    fail(cause);
  }

  @Override
  void onDemand() {
    if (sent && !ended && kind != CallFrames.REQUEST) {
      outbox().sendDemand(this, replies.announce());
    }
  }

  @Override
  void onCancel() {
    if (ended) {
      return;
    }
    end();
    if (table == null) {
      target.forget(this);
    } else if (listed) {
      outbox().drop(this);
      if (sent) {
        outbox().sendBare(this, CallFrames.CANCEL);
      }
      table.release(this);
    }
  }

  @Override
  void onSourceComplete(boolean lastSent) {
    outbox().sendBare(this, CallFrames.COMPLETE);
  }

  @Override
  void onSourceError(Throwable error) {
    end();
    String what = "The caller's requests failed";
    outbox().send(this, errors.concealed(Reason.CANCELLED, true, what, error));
    table().release(this);
    signal(error);
  }

  @SuppressWarnings("unchecked") // The input is an I unless the call is duplex.
  private void sendOpening() {
    I request = kind == CallFrames.DUPLEX ? null : (I) input;
    if (!outbox().hasRoom(this, request == null ? 0 : route.input().expectedBytes(0))) {
      return;
    }
    long timeoutNs = hasDeadline ? deadlineNs - System.nanoTime() : 0;
    if (hasDeadline && timeoutNs <= 0) {
      onFailure(CallErrors.timedOut());
      return;
    }
    long demand = kind == CallFrames.REQUEST ? 1 : replies.announceAll();
    try {
      outbox().sendOpening(this, kind, route, demand, timeoutNs, metadata, request);
    } catch (RdmaException e) {
      onFailure(e);
      return;
    }
    encoded = true;
    if (!hasBacklog()) {
      onSent();
    }
  }

  @SuppressWarnings("unchecked")
  private void onSent() {
    sent = true;
    onDemand();
    if (kind == CallFrames.DUPLEX) {
      requests = new Outflow<>(this, outbox(), route.input(), replies.context(), false, 0);
      requests.start((Publisher<? extends I>) input);
    }
  }

  private @Nullable O decode(DirectBuffer buffer, int offset, int length) {
    try {
      return table()
          .decode(route.output(), buffer, offset + CallFrames.TYPE_BYTES, offset + length);
    } catch (RdmaException e) {
      onFailure(e);
      return null;
    }
  }

  /** The peer has ended the call, so it needs to hear nothing more. */
  private void close() {
    leave();
    end();
  }

  private void leave() {
    outbox().drop(this);
    table().release(this);
  }

  private void end() {
    ended = true;
    if (timer != null) {
      timer.cancel();
    }
    if (requests != null) {
      requests.cancel();
    }
  }

  private void fail(RdmaException cause) {
    signal(errors.ofCall(route, Failure.of(cause, sent), cause));
  }

  private void signal(Throwable error) {
    if (replies.isOpen()) {
      target.count(CallCounter.CALLS_FAILED);
    }
    replies.finish(error);
  }

  private CallTable table() {
    return Objects.requireNonNull(table);
  }

  private Outbox outbox() {
    return table().outbox();
  }
}
