package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Scratch;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.reactor.frame.Opening;
import io.rrdma.reactor.frame.Violation;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.util.context.Context;

/**
 * A call at the end that made it. Until its first frame has left, it can move to another session.
 */
final class OutgoingCall<I, O> extends Exchange.OfCall implements Runnable, CallTarget.Waiter {
  private final CallPlan<I, O> plan;
  private final Inflow<O> replies;
  private final Context context;
  private final long deadlineNs;
  private final boolean hasDeadline;
  private @Nullable Outflow<I> requests;
  private boolean encoded;
  private boolean sent;

  private OutgoingCall(CallPlan<I, O> plan, CoreSubscriber<? super O> subscriber) {
    this.plan = plan;
    replies = new Inflow<>(this, plan.target().loop, subscriber);
    context = subscriber.currentContext();
    long timeoutNs = plan.options().timeoutNs;
    if (!context.isEmpty()
        && context.getOrDefault(Call.class, (Object) null) instanceof Call parent) {
      timeoutNs = shorten(timeoutNs, parent.timeLeft().orElse(null));
    }
    hasDeadline = timeoutNs != 0;
    deadlineNs = hasDeadline ? System.nanoTime() + timeoutNs : 0;
  }

  /** The timeout of a call that is made on behalf of one with so much time left. */
  private static long shorten(long timeoutNs, @Nullable Duration left) {
    if (left == null) {
      return timeoutNs;
    }
    long leftNs = CallOptions.nanos(left);
    return timeoutNs == 0 ? leftNs : Math.min(timeoutNs, leftNs);
  }

  /** Any thread may call. */
  static <I, O> void subscribe(CallPlan<I, O> plan, CoreSubscriber<? super O> subscriber) {
    OutgoingCall<I, O> call = new OutgoingCall<>(plan, subscriber);
    call.replies.greet();
    RdmaException refusal = plan.target().submit(call);
    if (refusal != null) {
      plan.target().counters.addFromAnyThread(CallCounter.CALLS_MADE);
      plan.target().counters.addFromAnyThread(CallCounter.CALLS_FAILED);
      call.replies.finish(Errors.local(plan.route(), false, refusal));
    }
  }

  @Override
  public void run() {
    replies.start();
    if (replies.isCancelled()) {
      ended = true;
      return;
    }
    CallTarget target = plan.target();
    target.tally.add(CallCounter.CALLS_MADE);
    try {
      if (hasDeadline) {
        deadline = target.loop.timer(() -> onMessageFailed(Errors.timedOut()));
        deadline.setAt(deadlineNs);
      }
      target.dispatch(this);
    } catch (OutOfMemoryError e) {
      onMessageFailed(Errors.noHeap(e));
    }
  }

  @Override
  public void onSession(Session offered) {
    RdmaException refusal = offered.open(this);
    if (refusal == null) {
      resume();
    } else {
      onUnavailable(refusal);
    }
  }

  @Override
  public void onUnavailable(RdmaException cause) {
    onMessageFailed(cause);
  }

  /** Looks for a session again, unless the first frame has left. Returns whether it did. */
  boolean moveIfUnsent() {
    if (sent || ended) {
      return false;
    }
    leave();
    session = null;
    encoded = false;
    plan.target().dispatch(this);
    return true;
  }

  @Override
  boolean keepsPlace() {
    return !sent;
  }

  @Override
  void resume() {
    if (ended) {
      session().release(this);
    } else if (sent) {
      if (requests != null) {
        requests.pump();
      }
    } else if (encoded) {
      onSent();
    } else if (session()
        .outbox
        .hasRoom(this, plan.kind() == Frames.DUPLEX ? 0 : plan.route().inputSize.orElse(0))) {
      sendOpening();
    }
  }

  @Override
  void onFrame(int type, DirectBuffer buffer, int offset, int length) {
    boolean single = plan.kind() == Frames.REQUEST;
    if (!sent) {
      throw new Violation("an answer to a call that was not made");
    } else if (type == Frames.LAST && single) {
      close();
      O reply = decode(buffer, offset, length);
      if (reply != null) {
        replies.last(reply);
      }
    } else if (type == Frames.NEXT && !single) {
      O reply = replies.admit() ? decode(buffer, offset, length) : null;
      if (reply != null) {
        replies.next(reply);
      }
    } else if (type == Frames.COMPLETE) {
      close();
      replies.finish(null);
    } else if (type == Frames.ERROR) {
      CallException error = Errors.remote(plan.route(), Failure.read(buffer, offset, length));
      close();
      fail(error);
    } else if (type == Frames.DEMAND && requests != null) {
      requests.addDemand(Frames.demand(buffer, offset, length));
    } else if (type == Frames.CANCEL && requests != null) {
      requests.cancel();
    } else {
      throw new Violation("a frame of type " + type + " that its call does not allow");
    }
  }

  @Override
  void onLost(RdmaException cause) {
    if (!moveIfUnsent()) {
      close();
      fail(Errors.local(plan.route(), sent, cause));
    }
  }

  @Override
  void onMessageFailed(RdmaException cause) {
    onCancel();
    fail(Errors.local(plan.route(), sent, cause));
  }

  @Override
  void onDemand() {
    if (sent && !ended && plan.kind() != Frames.REQUEST) {
      session().outbox.sendDemand(this, replies.announce());
    }
  }

  @Override
  void onCancel() {
    if (ended) {
      return;
    }
    end();
    if (session == null) {
      plan.target().forget(this);
    } else if (listed) {
      session.outbox.drop(this);
      if (sent) {
        session.outbox.sendBare(this, Frames.CANCEL);
      }
      session.release(this);
    }
  }

  @Override
  void onSourceComplete(boolean lastSent) {
    session().outbox.sendBare(this, Frames.COMPLETE);
  }

  @Override
  void onSourceError(Throwable error) {
    end();
    String what = "The caller's requests failed";
    session()
        .outbox
        .sendFailure(this, Errors.concealed(errors(), Reason.CANCELLED, true, what, error));
    session().release(this);
    fail(error);
  }

  @Override
  ErrorLog errors() {
    return plan.target().errors;
  }

  /** With its assertions this is too long to be inlined, and must stay so: see OutOfLineTest. */
  @SuppressWarnings("unchecked") // The plan's input is an I unless the call is duplex.
  private void sendOpening() {
    assert session().loop.inLoop() : Thread.currentThread().getName() + " is not the loop";
    assert listed && id != Frames.CONTROL_STREAM : "Call " + id + " has no place in " + session;
    assert !sent && !encoded && !ended && backlog == null && requests == null
        : "Call " + id + " to " + plan.route() + " has been started before";
    long timeoutNs = hasDeadline ? deadlineNs - System.nanoTime() : 0;
    if (hasDeadline && timeoutNs <= 0) {
      onMessageFailed(Errors.timedOut());
      return;
    }
    Outbox outbox = session().outbox;
    Route<I, O> route = plan.route();
    int kind = plan.kind();
    long demand = kind == Frames.REQUEST ? 1 : replies.announceAll();
    byte[] metadata = plan.options().encodedMetadata;
    ExpandableArrayBuffer frame = outbox.scratch.borrow();
    int end = Opening.put(frame, Scratch.START, kind, route.id, demand, timeoutNs, metadata);
    if (kind != Frames.DUPLEX) {
      try {
        end = outbox.encode(route.input, (I) plan.input(), frame, end);
        route.inputSize.note(end);
      } catch (RdmaException e) {
        onMessageFailed(e);
        return;
      }
    }
    encoded = true;
    outbox.send(this, frame, end);
    if (backlog == null) {
      outbox.onWorkSent();
      onSent();
    }
  }

  @SuppressWarnings("unchecked")
  private void onSent() {
    sent = true;
    onDemand();
    if (plan.kind() == Frames.DUPLEX) {
      requests = new Outflow<>(this, plan.route().input, plan.route().inputSize, context, false, 0);
      requests.start((Publisher<? extends I>) plan.input());
    }
  }

  private @Nullable O decode(DirectBuffer buffer, int offset, int length) {
    try {
      return session()
          .decoder
          .decode(
              plan.route().output, buffer, offset + Frames.TYPE_BYTES, length - Frames.TYPE_BYTES);
    } catch (Throwable e) {
      onMessageFailed(Errors.codecFailed("read", e));
      return null;
    }
  }

  /** The peer has ended the call, so it needs to hear nothing more. */
  private void close() {
    leave();
    end();
  }

  private void leave() {
    session().outbox.drop(this);
    session().release(this);
  }

  private void end() {
    ended = true;
    cancelDeadline();
    if (requests != null) {
      requests.cancel();
    }
  }

  private void fail(Throwable error) {
    if (replies.isOpen()) {
      plan.target().tally.add(CallCounter.CALLS_FAILED);
    }
    replies.finish(error);
  }
}
