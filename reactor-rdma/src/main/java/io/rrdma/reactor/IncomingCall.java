package io.rrdma.reactor;

import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.reactor.frame.Opening;
import io.rrdma.reactor.frame.Violation;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.util.context.Context;

/** A call at the end that serves it. */
final class IncomingCall extends Exchange.OfCall implements Call {
  /** What the budget holds for its request. */
  long heldBytes;

  private @Nullable Handler handler;
  private Map<String, String> metadata = Map.of();
  private boolean hasDeadline;
  private long deadlineNs;
  private @Nullable RequestFlux requests;
  private @Nullable Outflow<Object> replies;

  IncomingCall(Session session, int id) {
    this.session = session;
    this.id = id;
  }

  /** Runs the handler. The call may well have ended when this returns. */
  void serve(Handler found, Opening opening, DirectBuffer buffer, int end) {
    handler = found;
    long demand = opening.demand();
    if (opening.hasMetadata()) {
      metadata = opening.metadata(buffer);
    }
    if (opening.timeoutNs() != 0) {
      hasDeadline = true;
      deadlineNs = System.nanoTime() + Math.min(opening.timeoutNs(), CallOptions.LONGEST.toNanos());
    }
    Object input;
    if (found.kind() == Frames.DUPLEX) {
      requests = new RequestFlux(this, session().loop, found.route().input);
      input = requests;
    } else {
      try {
        int offset = opening.messageOffset();
        input = session().decoder.decode(found.route().input, buffer, offset, end - offset);
      } catch (Throwable e) {
        refuse(Errors.codecFailed("read", e));
        return;
      }
    }
    session().tally.add(CallCounter.CALLS_SERVED);
    run(found, input, demand);
    if (hasDeadline && !ended) {
      deadline = session().loop.timer(() -> onMessageFailed(Errors.timedOut()));
      deadline.setAt(deadlineNs);
    }
  }

  void refuse(RdmaException cause) {
    session().tally.add(CallCounter.CALLS_REFUSED);
    session().outbox.sendFailure(this, Errors.served(errors(), cause, false));
    end(cause);
  }

  @Override
  public Route<?, ?> route() {
    return Objects.requireNonNull(handler).route();
  }

  @Override
  public Peer peer() {
    return session().peer;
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
  public String toString() {
    return "Call to " + route() + " from " + peer().remoteAddress();
  }

  @Override
  void resume() {
    if (ended) {
      session().release(this);
    } else if (replies != null) {
      replies.pump();
    }
  }

  @Override
  void onFrame(int type, DirectBuffer buffer, int offset, int length) {
    if (type == Frames.CANCEL) {
      onLost(new RdmaException(Reason.CANCELLED, "The caller cancelled the call"));
    } else if (type == Frames.ERROR) {
      onCallerFailed(Failure.read(buffer, offset, length));
    } else if (ended) {
      return;
    } else if (type == Frames.DEMAND && replies != null) {
      replies.addDemand(Frames.demand(buffer, offset, length));
    } else if (type == Frames.NEXT && requests != null) {
      requests.next(buffer, offset + Frames.TYPE_BYTES, length - Frames.TYPE_BYTES);
    } else if (type == Frames.COMPLETE && requests != null) {
      requests.finish(null);
    } else {
      throw new Violation("a frame of type " + type + " that its call does not allow");
    }
  }

  @Override
  void onLost(RdmaException cause) {
    session().outbox.drop(this);
    end(cause);
  }

  @Override
  void onMessageFailed(RdmaException cause) {
    if (!ended) {
      answer(Errors.served(errors(), cause, true), cause);
    }
  }

  @Override
  void onDemand() {
    if (!ended && requests != null) {
      session().outbox.sendDemand(this, requests.announce());
    }
  }

  @Override
  void onCancel() {
    if (!ended) {
      session().outbox.sendBare(this, Frames.CANCEL);
    }
  }

  @Override
  void onSourceComplete(boolean lastSent) {
    if (!lastSent) {
      session().outbox.sendBare(this, Frames.COMPLETE);
    }
    end(null);
  }

  @Override
  void onSourceError(Throwable error) {
    // The reason is never the error's own: a handler whose nested call did not run has still run.
    answer(
        Errors.concealed(errors(), Reason.HANDLER_FAILED, true, "A handler failed", error), null);
  }

  @Override
  ErrorLog errors() {
    return session().endpoint.errors;
  }

  private void run(Handler found, Object input, long demand) {
    boolean single = found.kind() == Frames.REQUEST;
    Object reply;
    try {
      Publisher<Object> source = found.apply(input, this);
      if (!(single && source instanceof Callable<?> immediate)) {
        Context context = Context.of(Call.class, this);
        Route<Object, Object> route = found.route();
        replies = new Outflow<>(this, route.output, route.outputSize, context, single, demand);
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
        session().outbox.sendMessage(this, Frames.LAST, found.route().output, reply);
      }
      onSourceComplete(reply != null);
    } catch (RdmaException e) {
      onMessageFailed(e);
    }
  }

  /** The handler sees this error in its requests, before its replies are cancelled. */
  private void onCallerFailed(Failure failure) {
    RdmaException cause = new RdmaException(Reason.CANCELLED, failure.text());
    ended = true;
    if (replies != null && requests != null) {
      replies.mute();
      requests.finish(Errors.local(null, true, cause));
    }
    onLost(cause);
  }

  private void answer(Failure failure, @Nullable RdmaException cause) {
    if (!ended) {
      session().tally.add(CallCounter.CALLS_SERVED_FAILED);
      session().outbox.sendFailure(this, failure);
      end(cause);
    }
  }

  private void end(@Nullable RdmaException cause) {
    ended = true;
    cancelDeadline();
    session().release(this);
    if (replies != null) {
      replies.cancel();
    }
    if (requests != null && !requests.isFinished()) {
      RdmaException why =
          cause != null
              ? cause
              : new RdmaException(
                  Reason.CANCELLED,
                  "The call ended with its replies: let them end only after the requests have");
      requests.finish(Errors.local(null, true, why));
    }
  }
}
