package io.rrdma.verbs;

import org.jspecify.annotations.Nullable;

/** A failure of Reactor RDMA. The message names the cause and the remedy. */
public class RdmaException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What went wrong. Later releases may add values. */
  public enum Reason {
    /** A JVM flag, a library or a device is missing, or may not be opened. */
    ENVIRONMENT,
    /** The device lacks a capability. */
    UNSUPPORTED,
    /** The device refused an argument. */
    INVALID_ARGUMENT,
    /** The object's state does not allow the call. */
    INVALID_STATE,
    /** The object was closed. */
    CLOSED,
    /** The object cannot be closed while others use it. */
    IN_USE,
    /** A work queue has no free slot. */
    QUEUE_FULL,
    /** Memory, locked memory or another resource ran out, or a configured limit was reached. */
    LIMIT_REACHED,
    /** The device, its port or one of its queues failed. */
    DEVICE_FAILED,
    /** An address is malformed. */
    BAD_ADDRESS,
    /** Another listener has the address. */
    ADDRESS_IN_USE,
    /** The name does not resolve, or no device or route leads to it. */
    UNREACHABLE,
    /** Nobody listens at the address. */
    NO_LISTENER,
    /** The listener rejected the connection. */
    REJECTED,
    /** The peer did not answer in time. */
    TIMED_OUT,
    /** The peer died or dropped the connection. */
    CONNECTION_LOST,
    /** The peer broke the protocol, or speaks another. */
    PROTOCOL_VIOLATION,
    /** A message is larger than one of the two ends allows. */
    MESSAGE_TOO_LARGE,
    /** A key, a bound or an access right did not allow an operation on memory. */
    ACCESS_DENIED,
    /** The application's handler threw. */
    HANDLER_FAILED,
    /** The peer has no handler for a call's route. */
    UNKNOWN_ROUTE,
    /** A codec could not write or read a message. */
    CODEC_FAILED,
    /** The other end gave up the call. */
    CANCELLED,
    /** A certificate or a record was refused, one end lacks TLS, or credentials need it. */
    TLS_FAILED
  }

  private final Reason reason;

  public RdmaException(Reason reason, String message) {
    this(reason, message, null);
  }

  public RdmaException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** The error itself if it is one of these, or else one that words it and has it as its cause. */
  public static RdmaException of(Throwable error) {
    return switch (error) {
      case RdmaException known -> known;
      case OutOfMemoryError _ ->
          new RdmaException(
              Reason.LIMIT_REACHED,
              "Memory ran out (" + error.getMessage() + "): give the JVM more, or send less",
              error);
      default ->
          new RdmaException(Reason.DEVICE_FAILED, "A call to the device failed: " + error, error);
    };
  }

  public Reason reason() {
    return reason;
  }
}
