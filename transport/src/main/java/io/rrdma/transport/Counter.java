package io.rrdma.transport;

/** What a transport counts, over all its loops. Later releases may add values. */
public enum Counter {
  MESSAGES_SENT,
  MESSAGES_RECEIVED,
  BYTES_SENT,
  BYTES_RECEIVED,
  /** Reads, writes and atomics that have completed. */
  OPERATIONS_COMPLETED,
  /** Times that a connection began to wait for its peer's credits. */
  CREDIT_STALLS,
  /** Large messages that found no room to be reassembled. */
  MESSAGES_DROPPED,
  CONNECTIONS_OPENED,
  /** Connections that ended with an error, or were never established. */
  CONNECTIONS_FAILED,
  CONNECTIONS_REJECTED,
  /** A level: connections that hold resources, including those that are opening or closing. */
  CONNECTIONS,
  /** A level: send buffers that the pools hold, and connections' own ones while in use. */
  SEND_BUFFERS,
  /** A level: send buffers that are being filled or sent. */
  SEND_BUFFERS_IN_USE,
  /** A level: bytes set aside for large messages that are arriving. */
  REASSEMBLY_BYTES,
  /** A level: bytes that {@link Loan}s hold, with the whole of each shm pool that has one. */
  KEPT_BYTES,
  /** A level: shared memory in which this end sends large messages on shm. */
  SHARED_BYTES,
  /** A level: bytes by which the windows of busy connections have grown. */
  WINDOW_BYTES,
  /** Sends that were posted. Each holds credits, and any number of messages. */
  SENDS,
  /** Calls that posted one or more of those. Each costs an adapter one doorbell. */
  POSTS,
  /** Completions of those. On an adapter one stands for many sends. */
  SEND_COMPLETIONS,
  /** Completions of receives, one for each of the peers' sends. */
  RECEIVE_COMPLETIONS,
  /** Times that memory was registered with a device. */
  REGISTRATIONS,
  /** A level: the registered memory of the transport's own buffers, in whole pages. */
  REGISTERED_BYTES;

  /** Whether this is a present level, which also falls, and not a running total. */
  public boolean isLevel() {
    return switch (this) {
      case CONNECTIONS, SEND_BUFFERS, SEND_BUFFERS_IN_USE, REASSEMBLY_BYTES -> true;
      case KEPT_BYTES, SHARED_BYTES, WINDOW_BYTES, REGISTERED_BYTES -> true;
      default -> false;
    };
  }
}
