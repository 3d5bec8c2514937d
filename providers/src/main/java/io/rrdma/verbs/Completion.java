package io.rrdma.verbs;

/**
 * The end of a work request, after which its buffers are the application's again. Unless the status
 * is {@link Status#SUCCESS}, only the id, the status, the queue pair and the vendor error mean
 * anything.
 */
public interface Completion {
  /** How a work request ended. After any error the queue pair flushes its other requests. */
  enum Status {
    SUCCESS,
    LOCAL_LENGTH_ERROR,
    LOCAL_OPERATION_ERROR,
    LOCAL_PROTECTION_ERROR,
    FLUSHED,
    BAD_RESPONSE,
    LOCAL_ACCESS_ERROR,
    REMOTE_INVALID_REQUEST,
    REMOTE_ACCESS_ERROR,
    REMOTE_OPERATION_ERROR,
    RETRIES_EXCEEDED,
    RNR_RETRIES_EXCEEDED,
    /** Any other failure. */
    GENERAL_ERROR
  }

  /** What completed. */
  enum Kind {
    SEND,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    RECEIVE,
    /** A receive that a peer's write with immediate data consumed. */
    RECEIVE_WRITE_IMMEDIATE,
    /** A {@link QueuePair#bind}. */
    BIND
  }

  /** The id of the work request. */
  long id();

  Status status();

  Kind kind();

  /** The number of bytes received or read. */
  int length();

  /** The number of the local queue pair. */
  int queuePair();

  boolean hasImmediate();

  int immediate();

  int vendorError();

  /** For a datagram, the number of the queue pair that sent it. */
  default int sourceQueuePair() {
    return 0;
  }

  /** For a datagram on InfiniBand, the sender's LID. */
  default int sourceLid() {
    return 0;
  }

  /** Whether a datagram's first 40 bytes, which its length always counts, hold a header. */
  default boolean hasRoutingHeader() {
    return false;
  }

  /** An immutable copy, which may be kept. */
  default Completion copy() {
    return new CompletionCopy(
        id(),
        status(),
        kind(),
        length(),
        queuePair(),
        hasImmediate(),
        immediate(),
        vendorError(),
        sourceQueuePair(),
        sourceLid(),
        hasRoutingHeader());
  }
}
