package io.rrdma.transport.connection;

/** Where a connection is in its life. It only moves forward. */
enum Phase {
  OPENING,
  /** The queue pair is connected, and TLS is being set up. */
  SECURING,
  OPEN,
  /** Takes no new work, and delivers what both ends have taken. */
  DRAINING,
  /** Has given up, and lingers to tell the peer why. */
  FAULTING,
  /** The queue pair has failed or is disconnected, and its last completions are awaited. */
  FLUSHING,
  /** The queue pair is being destroyed. Completions no longer count. */
  RELEASING,
  CLOSED;

  /** Whether work requests may be posted. */
  boolean posts() {
    return this == OPEN || this == SECURING || this == DRAINING || this == FAULTING;
  }

  boolean isBefore(Phase other) {
    return compareTo(other) < 0;
  }
}
