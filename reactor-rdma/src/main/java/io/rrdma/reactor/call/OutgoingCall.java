package io.rrdma.reactor.call;

import io.rrdma.reactor.Call;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Metadata;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.util.context.Context;

/**
 * A call at the end that made it. Until its first frame has left, it can move to another session.
 */
final class OutgoingCall<I, O> extends OpenCall implements Runnable, Requester.Waiter {
  /** An upload's demand. A second reply shows that the route is served as a duplex call. */
  private static final int ONE_AND_ANOTHER = 2;

  private final Requester.Target target;
  private final int kind;
  private final RouteSpec<I, O> route;

  /** The request, or the publisher of the requests. */
  private Object input;

  /** Whether the input is the request as its codec wrote it. */
  private boolean packed;

  private final Envelope envelope;
  private @Nullable Metadata replyMetadata;

  /** An upload's reply, until the call completes. */
  private @Nullable O held;

  private final Inflow<O> replies;
  private @Nullable CallTable table;
  private @Nullable Outflow<I> requests;
  private @Nullable Assignment assignment;
  private boolean encoded;
  private boolean sent;

  OutgoingCall(
      Requester.Target target,
      int kind,
      RouteSpec<I, O> route,
      Object input,
      Envelope envelope,
      CoreSubscriber<? super O> subscriber) {
    super(target.loop(), target.errors());
    this.target = target;
    this.kind = kind;
    this.route = route;
    this.input = input;
    this.envelope = envelope;
    replies = new Inflow<>(this, loop, subscriber);
    Context context = subscriber.currentContext();
    long timeoutNs = envelope.timeoutNs();
    if (!context.isEmpty()
        && envelope.inheritsDeadline()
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
    table = offered;
    RdmaException refusal = offered.open(this);
    if (refusal != null) {
      onFailure(refusal);
    } else if (listed) {
      resume();
    }
  }

  /**
   * Readies the call to wait for a place, and returns the bytes that it holds. Only its codec knows
   * how large a request is, and it runs once.
   *
   * @throws RdmaException if the request cannot be encoded, or is too large
   */
  @SuppressWarnings("unchecked") // The input is an I unless the requests are a stream.
  int pack() {
    if (!packed && !streamsRequests()) {
      input = outbox().pack(route.input(), (I) input);
      packed = true;
    }
    return envelope.metadata().length + (packed ? ((byte[]) input).length : 0);
  }

  @Override
  public @Nullable Assignment assignment() {
    return assignment;
  }

  @Override
  public void assign(Assignment given) {
    assignment = given;
  }

  @Override
  RdmaException whyLate() {
    RdmaException unconnected = table == null ? target.whyWaiting() : null;
    if (unconnected != null) {
      return CallErrors.timedOutUnconnected(unconnected);
    }
    return table != null && !listed
        ? table.waiting().busy(Reason.TIMED_OUT, "the call's deadline passed while it waited")
        : CallErrors.timedOut();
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
    } else if (ended && (type == CallFrames.NEXT || type == CallFrames.METADATA)) {
      return; // It has crossed a CANCEL that waits to leave.
    } else if (type == CallFrames.LAST && single) {
      closeAnswered();
      O reply = decode(buffer, offset, length);
      if (reply != null) {
        replies.last(reply);
      }
    } else if (type == CallFrames.NEXT && kind == CallFrames.UPLOAD) {
      if (held == null) {
        held = decode(buffer, offset, length);
      } else {
        onFailure(CallErrors.secondReply());
      }
    } else if (type == CallFrames.NEXT && !single) {
      O reply = replies.admit() ? decode(buffer, offset, length) : null;
      if (reply != null) {
        replies.next(reply);
      }
    } else if (type == CallFrames.COMPLETE) {
      closeAnswered();
      if (held == null) {
        replies.finish(null);
      } else {
        replies.last(held);
      }
    } else if (type == CallFrames.METADATA && table().speaks(CallTerms.REPLY_METADATA)) {
      onReplyMetadata(Metadata.read(buffer, offset, length));
    } else if (type == CallFrames.ERROR) {
      onError(Failure.read(buffer, offset, length));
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
    if (sent && !ended && !CallFrames.hasOneReply(kind)) {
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
    } else {
      table.withdraw(this);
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

  private boolean streamsRequests() {
    return CallFrames.type(kind) == CallFrames.DUPLEX;
  }

  @SuppressWarnings("unchecked") // The format is the input's.
  private void sendOpening() {
    Object request = streamsRequests() ? null : input;
    var format = (MessageFormat<Object>) (packed ? MessageFormat.ENCODED : route.input());
    int bytes = request == null ? 0 : packed ? ((byte[]) request).length : format.expectedBytes(0);
    if (!outbox().pacer().hasRoom(this, bytes)) {
      return;
    }
    long timeoutNs = hasDeadline ? deadlineNs - System.nanoTime() : 0;
    if (hasDeadline && timeoutNs <= 0) {
      onFailure(CallErrors.timedOut());
      return;
    }
    long demand = CallFrames.hasOneReply(kind) ? ONE_AND_ANOTHER : replies.announceAll();
    try {
      outbox()
          .sendOpening(
              this,
              CallFrames.type(kind),
              route.id(),
              demand,
              timeoutNs,
              envelope.metadata(),
              format,
              request);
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
    if (streamsRequests()) {
      requests =
          new Outflow<>(this, outbox(), route.input(), replies.context(), CallFrames.DUPLEX, 0);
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

  /** A call that has not run may go to another replica, unless its source has been started. */
  private void onError(Failure failure) {
    if (assignment != null
        && !ended
        && !failure.mayHaveRun()
        && assignment.onRefused(failure)
        && requests == null) {
      sent = false;
      replyMetadata = null;
      moveIfUnsent();
      return;
    }
    CallException error = error(failure, null);
    close();
    signal(error);
  }

  private void closeAnswered() {
    if (assignment != null) {
      assignment.onAnswered(kind == CallFrames.REQUEST);
    }
    close();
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
    if (assignment != null && sent && kind == CallFrames.REQUEST) {
      assignment.onEnded();
    }
    if (timer != null) {
      timer.cancel();
    }
    if (requests != null) {
      requests.cancel();
    }
  }

  private void fail(RdmaException cause) {
    signal(error(Failure.of(cause, sent), cause));
  }

  private CallException error(Failure failure, @Nullable RdmaException cause) {
    return errors.ofCall(route, failure, replyMetadata == null ? Map.of() : replyMetadata, cause);
  }

  private void onReplyMetadata(Metadata entries) {
    replyMetadata = entries;
    Consumer<Map<String, String>> listener = envelope.onReplyMetadata();
    try {
      if (listener != null && replies.isOpen()) {
        listener.accept(entries);
      }
    } catch (Throwable e) {
      errors.report("A listener for reply metadata failed", e);
    }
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
