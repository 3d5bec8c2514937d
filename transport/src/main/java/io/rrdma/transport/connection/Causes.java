package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;

/** Puts what a device reports into words that name the cause and the remedy. */
public final class Causes {
  private static final String STALE_GRANT =
      "the grant was revoked, belongs to a connection that has ended, or was never made";

  private Causes() {}

  static RdmaException of(Completion.Status status, int kind, Address peer) {
    return switch (status) {
      case REMOTE_ACCESS_ERROR -> denied(peer);
      case REMOTE_INVALID_REQUEST, REMOTE_OPERATION_ERROR ->
          kind == WorkId.OPERATION ? denied(peer) : violation(peer, "it refused a send: " + status);
      case RNR_RETRIES_EXCEEDED -> violation(peer, "it gave a credit and posted no receive");
      case LOCAL_LENGTH_ERROR -> violation(peer, "it sent more than a buffer holds");
      case RETRIES_EXCEEDED ->
          new RdmaException(
              Reason.CONNECTION_LOST,
              peer + " no longer acknowledges: check that it runs and that the link is up");
      default ->
          new RdmaException(
              Reason.DEVICE_FAILED,
              "A work request to " + peer + " ended in " + status + ": connect again");
    };
  }

  static RdmaException violation(Address peer, String what) {
    return new RdmaException(
        Reason.PROTOCOL_VIOLATION, "The peer " + peer + " broke the protocol: " + what);
  }

  /**
   * A connection that ended with no word of why.
   *
   * @param usedGrants whether operations were posted, whose refusal some devices do not report
   */
  static RdmaException lost(Address peer, boolean usedGrants) {
    return new RdmaException(
        Reason.CONNECTION_LOST,
        "The connection to "
            + peer
            + " was lost: the peer died or dropped it"
            + (usedGrants ? ", or refused an operation because " + STALE_GRANT : "")
            + ". Connect again");
  }

  public static RdmaException transportClosed() {
    return new RdmaException(Reason.CLOSED, "The transport is closed: build a new one");
  }

  static RdmaException serverClosing() {
    return new RdmaException(Reason.REJECTED, "The server is closing");
  }

  static RdmaException rejected(Address peer, byte[] fault) {
    Reason reason = Fault.reason(fault);
    return new RdmaException(
        reason == Reason.CONNECTION_LOST ? Reason.REJECTED : reason,
        peer + " rejected the connection: " + Fault.text(fault));
  }

  static RdmaException silent(Address peer, int timeoutMs) {
    return new RdmaException(
        Reason.TIMED_OUT,
        "%s was silent for %d ms: it is frozen, blocked or cut off. If it pauses that long, raise heartbeatTimeout"
            .formatted(peer, timeoutMs));
  }

  static RdmaException unsecured(Address peer, Duration timeout) {
    return new RdmaException(
        Reason.TIMED_OUT,
        "The TLS handshake with %s did not end within %d ms: check that both ends run, or raise connectTimeout"
            .formatted(peer, timeout.toMillis()));
  }

  static RdmaException leftHandshake(Address peer) {
    return new RdmaException(
        Reason.CONNECTION_LOST,
        peer + " ended the connection during the TLS handshake: see its log");
  }

  static RdmaException bypassesTls() {
    return new RdmaException(
        Reason.UNSUPPORTED,
        "Grants and one-sided operations bypass TLS: send messages, or set tlsOneSided at both ends");
  }

  static RdmaException undrained(Address peer, Duration timeout) {
    return new RdmaException(
        Reason.TIMED_OUT,
        "The connection to %s did not drain within %d ms, so messages may be lost: raise closeTimeout"
            .formatted(peer, timeout.toMillis()));
  }

  private static RdmaException denied(Address peer) {
    return new RdmaException(
        Reason.ACCESS_DENIED,
        peer + " refused an operation on its memory: " + STALE_GRANT + ". Ask for a new one");
  }
}
