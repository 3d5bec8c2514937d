package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** Why a queue pair failed. */
public enum SoftFault {
  BAD_KEY(Status.REMOTE_ACCESS_ERROR, "a remote key is unknown or was revoked: get a new one"),
  WRONG_DOMAIN(
      Status.REMOTE_ACCESS_ERROR,
      "a remote key belongs to another protection domain: register in the queue pair's"),
  OUT_OF_BOUNDS(
      Status.REMOTE_ACCESS_ERROR, "an access lies outside its region: check address and length"),
  NO_RIGHTS(Status.REMOTE_ACCESS_ERROR, "a region does not allow the access: grant the right"),
  NO_RECEIVE(Status.RNR_RETRIES_EXCEEDED, "a send found no receive: post receives first"),
  TOO_LONG(Status.REMOTE_INVALID_REQUEST, "a send is longer than its receive: post larger ones"),
  TOO_MANY_READS(
      Status.REMOTE_INVALID_REQUEST,
      "more reads and atomics arrived than were agreed: raise the responder resources"),
  MISALIGNED(Status.REMOTE_INVALID_REQUEST, "an atomic's address is not a multiple of 8"),
  BAD_REQUEST(Status.REMOTE_INVALID_REQUEST, "a request is malformed or not supported"),
  BAD_RESPONSE(Status.BAD_RESPONSE, "a response matches no outstanding read or atomic"),
  LOCAL_BUFFER(
      Status.REMOTE_OPERATION_ERROR,
      "a work request names memory that its local key does not cover: check the registration"),
  COMPLETIONS_OVERRUN(
      Status.REMOTE_OPERATION_ERROR, "a completion queue overran: size it for every request"),
  NO_ANSWER(Status.RETRIES_EXCEEDED, "the peer's queue pair is gone or not ready");

  /** Fails a queue pair for a fault that this end found. */
  interface Handler {
    void abort(SoftFault fault, boolean raiseEvent);
  }

  private final Status status;
  private final String text;

  SoftFault(Status status, String text) {
    this.status = status;
    this.text = text;
  }

  /** How the oldest unfinished request of the end that caused the fault completes. */
  public Status status() {
    return status;
  }

  /** The cause to report for a connection that this fault ended, at this end or the peer's. */
  public RdmaException toException(boolean foundByPeer) {
    Reason reason =
        switch (this) {
          case BAD_KEY, WRONG_DOMAIN, OUT_OF_BOUNDS, NO_RIGHTS, MISALIGNED -> Reason.ACCESS_DENIED;
          case TOO_LONG -> Reason.MESSAGE_TOO_LARGE;
          case NO_RECEIVE, TOO_MANY_READS, BAD_REQUEST, BAD_RESPONSE -> Reason.PROTOCOL_VIOLATION;
          case LOCAL_BUFFER, COMPLETIONS_OVERRUN, NO_ANSWER -> Reason.CONNECTION_LOST;
        };
    return new RdmaException(
        reason, (foundByPeer ? "The peer" : "This end") + " ended the connection because " + text);
  }

  DeviceEvent.Type event() {
    return switch (status) {
      case REMOTE_ACCESS_ERROR -> DeviceEvent.Type.QP_ACCESS_ERROR;
      case REMOTE_INVALID_REQUEST -> DeviceEvent.Type.QP_REQUEST_ERROR;
      default -> DeviceEvent.Type.QP_FATAL;
    };
  }
}
