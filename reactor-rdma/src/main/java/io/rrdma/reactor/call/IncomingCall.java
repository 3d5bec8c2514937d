package io.rrdma.reactor.call;

import io.rrdma.reactor.Call;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** A call at the end that serves it. */
final class IncomingCall extends OpenCall implements Call, Checkpoint.Holder {
  private static final AtomicReferenceFieldUpdater<IncomingCall, ReplyMetadata> REPLY_METADATA =
      AtomicReferenceFieldUpdater.newUpdater(
          IncomingCall.class, ReplyMetadata.class, "replyMetadata");

  /** What the budget holds for its request. */
  long heldBytes;

  private final CallTable table;
  private final Outbox outbox;
  private @Nullable Handler handler;
  private Map<String, String> metadata = Map.of();
  private @Nullable RequestFlux requests;
  private @Nullable Outflow<Object> replies;

  /** Null unless the handler has interceptors. */
  private @Nullable Checkpoint checkpoint;

  private volatile @Nullable ReplyMetadata replyMetadata;
  private @Nullable ReplyMetadata sentMetadata;

  /** An interceptor may send messages of its own, after which the call must not be repeated. */
  private boolean spoke;

  IncomingCall(CallTable table, Outbox outbox, int id) {
    super(table.loop(), table.errors());
    this.table = table;
    this.outbox = outbox;
    assignId(id);
  }

  /** Runs the handler. The call may well have ended when this returns. */
  void serve(Handler found, CallFrames.Header header, DirectBuffer buffer, int end) {
    handler = found;
    checkpoint = found.isIntercepted() ? new Checkpoint() : null;
    long demand = header.demand();
    metadata = header.metadata(buffer);
    hasDeadline = header.timeoutNs() != 0;
    deadlineNs = hasDeadline ? System.nanoTime() + header.timeoutNs() : 0;
    Object input;
    if (CallFrames.type(found.kind()) == CallFrames.DUPLEX) {
      requests = new RequestFlux(this, loop);
      input = requests;
    } else {
      try {
        input = table.decode(found.spec().input(), buffer, header.messageOffset(), end);
      } catch (RdmaException e) {
        refuse(e);
        return;
      }
    }
    table.countServed();
    run(found, input, demand);
    if (hasDeadline && !ended) {
      startTimer();
    }
  }

  void refuse(RdmaException cause) {
    answer(CallCounter.CALLS_REFUSED, errors.served(cause, false), cause);
  }

  @Override
  public Route<?, ?> route() {
    return Objects.requireNonNull(handler).route();
  }

  @Override
  public Peer peer() {
    return table.peer();
  }

  @Override
  public Map<String, String> metadata() {
    return metadata;
  }

  @Override
  public Optional<Duration> timeLeft() {
    return hasDeadline
        ? Optional.of(Duration.ofNanos(Math.max(0, deadlineNs - System.nanoTime())))
        : Optional.empty();
  }

  @Override
  public Mono<Void> onDrain() {
    return table.onDrain();
  }

  @Override
  public void putReplyMetadata(String key, String value) {
    Map<String, String> entry =
        Map.of(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, "value"));
    REPLY_METADATA.updateAndGet(
        this, old -> Objects.requireNonNullElse(old, ReplyMetadata.NONE).with(entry));
  }

  @Override
  public String toString() {
    return "Call to " + route() + " from " + peer().remoteAddress();
  }

  @Override
  public Checkpoint checkpoint() {
    return Objects.requireNonNull(checkpoint);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  void beforeMessage() {
    spoke = true;
    ReplyMetadata latest = replyMetadata;
    if (latest != sentMetadata && latest != null && table.speaks(CallTerms.REPLY_METADATA)) {
      sentMetadata = latest;
      outbox.send(this, latest);
    }
  }

  @Override
  protected void resume() {
    if (ended) {
      table.release(this);
    } else if (replies != null) {
      replies.pump();
    }
  }

  @Override
  void onFrame(int type, DirectBuffer buffer, int offset, int length) {
    if (type == CallFrames.CANCEL) {
      onLost(new RdmaException(Reason.CANCELLED, "The caller cancelled the call"));
    } else if (type == CallFrames.ERROR) {
      onCallerFailed(Failure.read(buffer, offset, length));
    } else if (ended) {
      return;
    } else if (type == CallFrames.DEMAND && replies != null) {
      replies.addDemand(CallFrames.demand(buffer, offset, length));
    } else if (type == CallFrames.NEXT && requests != null) {
      onRequest(requests.admit(), buffer, offset + CallFrames.TYPE_BYTES, offset + length);
    } else if (type == CallFrames.COMPLETE && requests != null) {
      requests.finish(null);
    } else {
      throw new CallViolation("a frame of type " + type + " that its call does not allow");
    }
  }

  @Override
  void onLost(RdmaException cause) {
    outbox.drop(this);
    end(cause);
  }

  @Override
  public void onFailure(RdmaException cause) {
    if (!ended) {
      answer(CallCounter.CALLS_SERVED_FAILED, errors.served(cause, mayHaveRun()), cause);
    }
  }

  @Override
  void onDemand() {
    if (!ended && requests != null) {
      outbox.sendDemand(this, requests.announce());
    }
  }

  @Override
  void onCancel() {
    if (!ended) {
      outbox.sendBare(this, CallFrames.CANCEL);
    }
  }

  @Override
  void onSourceComplete(boolean lastSent) {
    if (!lastSent) {
      beforeMessage();
      outbox.sendBare(this, CallFrames.COMPLETE);
    }
    end(null);
  }

  @Override
  void onSourceError(Throwable error) {
    boolean ran = mayHaveRun();
    String what = ran ? "A handler failed" : "An interceptor failed";
    // The reason is never the error's own: a handler whose nested call did not run has still run.
    Failure failure = errors.concealed(Reason.HANDLER_FAILED, ran, what, error);
    attach(errors.metadataOf(error));
    answer(CallCounter.CALLS_SERVED_FAILED, failure, null);
  }

  /** For a call that is failing, whose handler must not start once this has said no. */
  private boolean mayHaveRun() {
    return checkpoint == null || !checkpoint.bar() || spoke;
  }

  /** If there is no room for both, an error's entries take the place of the earlier ones. */
  private void attach(Map<String, String> entries) {
    if (!entries.isEmpty()) {
      try {
        replyMetadata = Objects.requireNonNullElse(replyMetadata, ReplyMetadata.NONE).with(entries);
      } catch (IllegalArgumentException tooLarge) {
        replyMetadata = ReplyMetadata.NONE.with(entries);
      }
    }
  }

  private void run(Handler found, Object input, long demand) {
    boolean single = found.kind() == CallFrames.REQUEST;
    MessageFormat<Object> format = found.spec().output();
    Object reply;
    try {
      Publisher<Object> source =
          Objects.requireNonNull(found.body().apply(input, this), Handler.RETURNED_NULL);
      if (!(single && source instanceof Callable<?> immediate)) {
        replies =
            new Outflow<>(this, outbox, format, Context.of(Call.class, this), found.kind(), demand);
        replies.start(source);
        return;
      }
      // By Reactor's convention, a Mono that is Callable needs no subscription.
      reply = immediate.call();
    } catch (Throwable e) {
      onSourceError(Exceptions.unwrap(e));
      return;
    }
    try {
      if (reply != null) {
        beforeMessage();
        outbox.sendMessage(this, CallFrames.LAST, format, reply);
      }
      onSourceComplete(reply != null);
    } catch (RdmaException e) {
      onFailure(e);
    }
  }

  private void onRequest(@Nullable Inflow<Object> inflow, DirectBuffer buffer, int start, int end) {
    try {
      if (inflow != null && handler != null) {
        inflow.next(table.decode(handler.spec().input(), buffer, start, end));
      }
    } catch (RdmaException e) {
      onFailure(e);
    }
  }

  /** The handler sees this error in its requests, before its replies are cancelled. */
  private void onCallerFailed(Failure failure) {
    RdmaException cause = new RdmaException(Reason.CANCELLED, failure.text());
    ended = true;
    if (replies != null && requests != null) {
      replies.mute();
      requests.finish(errors.local(true, cause));
    }
    onLost(cause);
  }

  private void answer(CallCounter counter, Failure failure, @Nullable RdmaException cause) {
    if (!ended) {
      table.count(counter);
      beforeMessage();
      outbox.send(this, failure);
      end(cause);
    }
  }

  private void end(@Nullable RdmaException cause) {
    ended = true;
    if (timer != null) {
      timer.cancel();
    }
    table.release(this);
    if (replies != null) {
      replies.cancel();
    }
    if (requests != null && !requests.isFinished()) {
      String early = "The call ended with its replies: let them end only after the requests have";
      RdmaException why = cause != null ? cause : new RdmaException(Reason.CANCELLED, early);
      requests.finish(errors.local(true, why));
    }
  }
}
