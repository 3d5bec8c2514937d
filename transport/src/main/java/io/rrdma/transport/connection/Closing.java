package io.rrdma.transport.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.Outbound;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.seal.Securing;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection from open to released, by the closing handshake or by a failure. Each phase
 * has a deadline.
 *
 * <p>A disconnect drops what is not yet delivered, so it comes last: both ends send FINISH, the
 * accepting end confirms with FINISHED, the connecting end answers that with its own, and only then
 * does the accepting end disconnect. With TLS, a FINISHED counts once TLS's close has followed it.
 */
@SuppressWarnings("NullAway.Init") // The parts need this object, and are attached right after it.
final class Closing implements Inbound.Closer, Heartbeats.Alarm, Securing.Owner {
  /** How long a fault gets to reach the peer, and a device to hand its work requests back. */
  static final long LINGER_NS = MILLISECONDS.toNanos(250);

  private static final byte[] EMPTY = {};

  private final Lifecycle life;
  private final ErrorLog errors;
  private final Duration timeout;
  private final LoopTimer deadline;
  private Parts parts;
  private Runnable readKept;
  private @Nullable RdmaException cause;
  private boolean sentFinish;
  private boolean gotFinish;
  private boolean sentFinished;
  private boolean heardFinished;
  private boolean gotFinished;
  private boolean sentFault;
  private boolean disconnected;

  Closing(Lifecycle life, Home home) {
    this.life = life;
    errors = home.errors();
    timeout = home.commons().settings().closeTimeout;
    deadline = home.loop().timer(this::onDeadline);
  }

  void attach(Parts built, Runnable keptReader) {
    parts = built;
    readKept = keptReader;
  }

  /** Closes in good order. */
  void close() {
    if (life.phase() == Phase.OPEN) {
      enter(Phase.DRAINING, timeout.toNanos());
    }
  }

  /** Gives up, and tells the peer why if it still hears. */
  void abort(RdmaException why) {
    if (life.phase() == Phase.OPENING) {
      life.release(why);
    } else if (life.phase().isBefore(Phase.RELEASING)) {
      cause = cause == null ? why : cause;
      parts.inbound().stop();
      parts.outbound().abandon();
      cancelHandshake();
      if (life.phase().isBefore(Phase.FAULTING)) {
        enter(Phase.FAULTING, LINGER_NS);
      }
    }
  }

  @Override
  public void onViolation(RdmaException what) {
    RdmaException why = Causes.violation(life.remote(), String.valueOf(what.getMessage()));
    why.setStackTrace(what.getStackTrace()); // The log tells violations apart by it.
    errors.reportBriefly("A peer lost its connection", why);
    abort(why);
  }

  /** The library's own code has thrown while it worked for this connection. */
  @Override
  public void onThrown(Throwable error) {
    errors.report("A connection failed", error);
    if (life.phase() == Phase.FAULTING) {
      end(cause); // Telling the peer is what throws.
    } else {
      abort(RdmaException.of(error));
    }
  }

  @Override
  public void onSilence(int timeoutMs) {
    parts.inbound().forbidPauses();
    readKept.run();
    end(cause == null ? Causes.silent(life.remote(), timeoutMs) : cause);
  }

  @Override
  public void onFinish() {
    gotFinish = true;
    close();
  }

  @Override
  public boolean onFinished() {
    if (heardFinished || !(life.accepted ? sentFinished : sentFinish)) {
      return false;
    }
    heardFinished = true;
    if (parts.securing() == null) {
      onConfirmed();
    }
    return true;
  }

  @Override
  public void onSecured() {
    life.onEstablished();
  }

  @Override
  public void onTlsClosed() {
    // With jdk.tls.acknowledgeCloseNotify, a client's engine answers our close before the client
    // can.
    if (heardFinished || (life.accepted && sentFinished)) {
      onConfirmed();
    } else {
      onViolation(Frames.violation("it closed TLS before it had finished"));
    }
  }

  @Override
  public void onTlsFailed(RdmaException why, boolean tell) {
    cause = why; // It says more than a disconnect that has followed it.
    if (tell && life.phase().posts()) {
      abort(why);
    } else {
      end(why);
    }
  }

  @Override
  public void onFault(byte[] fault) {
    end(
        new RdmaException(
            Fault.reason(fault), life.remote() + " ended the connection: " + Fault.text(fault)));
  }

  /** A work request was flushed. What caused that is still to be heard. */
  void onFlushed() {
    if (life.phase() == Phase.OPENING) {
      return; // The connection manager will say why, or the set-up will time out.
    }
    if (gotFinished) {
      end(null);
    } else if (life.phase().isBefore(Phase.FLUSHING)) {
      enter(Phase.FLUSHING, LINGER_NS);
    }
  }

  /** The device reports a fault. Messages that arrived before it are still delivered. */
  void onBroken(RdmaException why) {
    if (life.phase() == Phase.OPENING) {
      life.release(why);
    } else if (life.phase().isBefore(Phase.RELEASING)) {
      note(why);
      onFlushed();
      life.disconnect();
    }
  }

  void onDisconnected(@Nullable RdmaException why) {
    disconnected = true;
    if (why != null) {
      note(why);
    }
    onFlushed();
    parts.agenda().flushLater();
  }

  /** Takes the next step that the turn has made possible. */
  void advance() {
    Outbound outbound = parts.outbound();
    switch (life.phase()) {
      case DRAINING -> {
        if (!sentFinish && !outbound.hasLargeMessages() && parts.operations().isEmpty()) {
          sentFinish = outbound.put(Frames.FINISH, EMPTY);
        }
        if (sentFinish && gotFinish && !sentFinished && (life.accepted || gotFinished)) {
          sentFinished = outbound.put(Frames.FINISHED, EMPTY);
          if (sentFinished && parts.securing() != null) {
            parts.securing().voice.close();
          }
        }
      }
      case FAULTING -> {
        if (!sentFault && cause != null) {
          byte[] fault = Fault.encode(cause, Math.min(Fault.MAX_BYTES, outbound.maxBody()));
          sentFault = outbound.put(Frames.FAULT, fault);
          if (sentFault) {
            deadline.set(LINGER_NS); // A pause of this process may have used the time up.
          }
        }
      }
      case FLUSHING -> {
        if (gotFinished || (disconnected && parts.link().isIdle() && parts.operations().isIdle())) {
          onDeadline();
        }
      }
      default -> {}
    }
  }

  void cancel() {
    deadline.cancel();
    cancelHandshake();
  }

  private void cancelHandshake() {
    if (parts.securing() != null) {
      parts.securing().cancel();
    }
  }

  private void onConfirmed() {
    gotFinished = true;
    if (life.accepted) {
      end(null);
    }
  }

  /** Keeps the first cause, unless a later one says more than that the connection is gone. */
  private void note(RdmaException why) {
    if (cause == null
        || (why.reason() == Reason.ACCESS_DENIED && cause.reason() == Reason.CONNECTION_LOST)) {
      cause = why;
    }
  }

  private void enter(Phase phase, long timeoutNs) {
    life.enter(phase);
    deadline.set(timeoutNs);
    parts.inbound().forbidPauses();
    parts.agenda().flushLater();
  }

  private void onDeadline() {
    Securing securing = parts.securing();
    if (securing != null && securing.isBusy()) {
      deadline.set(LINGER_NS); // The set-up's own deadline bounds this.
    } else if (securing != null
        && !securing.isSecured()
        && life.phase() == Phase.FLUSHING
        && (cause == null || cause.reason() == Reason.CONNECTION_LOST)) {
      end(Causes.leftHandshake(life.remote()));
    } else if (cause != null) {
      end(cause);
    } else if (life.phase() == Phase.DRAINING) {
      end(Causes.undrained(life.remote(), timeout));
    } else {
      end(Causes.lost(life.remote(), parts.operations().wasUsed()));
    }
  }

  /** Once the peer has confirmed the close, nothing is lost, whatever happens after. */
  private void end(@Nullable RdmaException why) {
    life.release(gotFinished ? null : why);
  }
}
