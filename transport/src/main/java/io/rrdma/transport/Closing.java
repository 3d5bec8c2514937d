package io.rrdma.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection from open to released, by the closing handshake or by a failure. Each phase
 * has a deadline.
 *
 * <p>A disconnect drops what is not yet delivered, so it comes last: both ends send FINISH, the
 * accepting end confirms with FINISHED, the connecting end answers that with its own, and only then
 * does the accepting end disconnect.
 */
final class Closing {
  /** How long a fault gets to reach the peer, and a device to hand its work requests back. */
  static final long LINGER_NS = MILLISECONDS.toNanos(250);

  private final LoopConnection connection;
  private final LoopTimer deadline;
  private @Nullable RdmaException cause;
  private boolean sentFinish;
  private boolean gotFinish;
  private boolean sentFinished;
  private boolean gotFinished;
  private boolean sentFault;
  private boolean disconnected;

  Closing(LoopConnection connection) {
    this.connection = connection;
    deadline = connection.worker.loop.timer(this::onDeadline);
  }

  /** Closes in good order. */
  void close() {
    if (connection.phase == Phase.OPENING && connection.hasAgreed()) {
      deadline.set(LINGER_NS); // The peer may be open already, and its first messages on their way.
    } else if (connection.phase == Phase.OPENING) {
      connection.release(null);
    } else if (connection.phase == Phase.OPEN) {
      enter(Phase.DRAINING, connection.worker.settings.closeTimeout.toNanos());
    }
  }

  void onEstablished() {
    if (deadline.isSet()) {
      close();
    }
  }

  /** Gives up, and tells the peer why if it still hears. */
  void abort(RdmaException why) {
    if (connection.phase == Phase.OPENING) {
      connection.release(why);
    } else if (connection.phase.isBefore(Phase.RELEASING)) {
      Channel channel = connection.channel();
      cause = cause == null ? why : cause;
      channel.reader.stop();
      channel.fragmenter.clear();
      channel.outbound.endClaim();
      channel.sends.dropBehindWrites();
      if (connection.phase.isBefore(Phase.FAULTING)) {
        enter(Phase.FAULTING, LINGER_NS);
      }
    }
  }

  void onViolation(RdmaException what) {
    RdmaException why =
        Causes.violation(connection.remoteAddress(), String.valueOf(what.getMessage()));
    why.setStackTrace(what.getStackTrace()); // The log tells violations apart by it.
    connection.worker.errors.reportBriefly("A peer lost its connection", why);
    abort(why);
  }

  /** The library's own code has thrown while it worked for this connection. */
  void onThrown(Throwable error) {
    connection.worker.errors.report("A connection failed", error);
    if (connection.phase == Phase.FAULTING) {
      end(cause); // Telling the peer is what throws.
    } else {
      abort(Causes.typed(error));
    }
  }

  void onSilence(RdmaException why) {
    end(cause == null ? why : cause);
  }

  void onFinish() {
    gotFinish = true;
    close();
  }

  boolean onFinished() {
    if (gotFinished || !(connection.accepted ? sentFinished : sentFinish)) {
      return false;
    }
    gotFinished = true;
    if (connection.accepted) {
      end(null);
    }
    return true;
  }

  void onFault(byte[] fault) {
    end(
        new RdmaException(
            Fault.reason(fault),
            connection.remoteAddress() + " ended the connection: " + Fault.text(fault)));
  }

  /** A work request was flushed. What caused that is still to be heard. */
  void onFlushed() {
    if (connection.phase == Phase.OPENING) {
      return; // The connection manager will say why, or the set-up will time out.
    }
    if (gotFinished) {
      end(null);
    } else if (connection.phase.isBefore(Phase.FLUSHING)) {
      enter(Phase.FLUSHING, LINGER_NS);
    }
  }

  /** The device reports a fault. Messages that arrived before it are still delivered. */
  void onBroken(RdmaException why) {
    if (connection.phase == Phase.OPENING) {
      connection.release(why);
    } else if (connection.phase.isBefore(Phase.RELEASING)) {
      note(why);
      onFlushed();
      connection.opening.disconnect();
    }
  }

  void onDisconnected(@Nullable RdmaException why) {
    disconnected = true;
    if (why != null) {
      note(why);
    }
    onFlushed();
    if (connection.phase == Phase.FLUSHING) {
      connection.channel().flushLater();
    }
  }

  /** Takes the next step that the turn has made possible. */
  void advance(Channel channel) {
    switch (connection.phase) {
      case DRAINING -> {
        if (!sentFinish && channel.fragmenter.isEmpty() && channel.operations.isEmpty()) {
          sentFinish = putEmpty(channel, Frames.FINISH);
        }
        if (sentFinish && gotFinish && !sentFinished && (connection.accepted || gotFinished)) {
          sentFinished = putEmpty(channel, Frames.FINISHED);
        }
      }
      case FAULTING -> sentFault = sentFault || putFault(channel);
      case FLUSHING -> {
        if (gotFinished || (disconnected && channel.isFlushed())) {
          onDeadline();
        }
      }
      default -> {}
    }
  }

  void cancel() {
    deadline.cancel();
  }

  /** Keeps the first cause, unless a later one says more than that the connection is gone. */
  private void note(RdmaException why) {
    if (cause == null
        || (why.reason() == Reason.ACCESS_DENIED && cause.reason() == Reason.CONNECTION_LOST)) {
      cause = why;
    }
  }

  private void enter(Phase phase, long timeoutNs) {
    connection.enter(phase);
    deadline.set(timeoutNs);
    connection.channel().flushLater();
  }

  private void onDeadline() {
    if (cause != null || connection.phase == Phase.OPENING) {
      end(cause);
    } else if (connection.phase == Phase.DRAINING) {
      end(
          new RdmaException(
              Reason.TIMED_OUT,
              "The connection to %s did not drain within %d ms, so messages may be lost: raise closeTimeout"
                  .formatted(
                      connection.remoteAddress(),
                      connection.worker.settings.closeTimeout.toMillis())));
    } else {
      end(Causes.lost(connection.remoteAddress(), connection.channel().operations.wasUsed()));
    }
  }

  /** Once the peer has confirmed the close, nothing is lost, whatever happens after. */
  private void end(@Nullable RdmaException why) {
    connection.release(gotFinished ? null : why);
  }

  private static boolean putEmpty(Channel channel, int type) {
    if (!channel.sends.reserve(0)) {
      return false;
    }
    channel.sends.commit(type, 0, 0);
    return true;
  }

  private boolean putFault(Channel channel) {
    if (cause == null) {
      return true;
    }
    byte[] fault = Fault.encode(cause, Fault.MAX_BYTES);
    if (!channel.sends.reserve(fault.length)) {
      return false;
    }
    channel.sends.put(Frames.FAULT, 0, new UnsafeBuffer(fault), 0, fault.length);
    return true;
  }
}
