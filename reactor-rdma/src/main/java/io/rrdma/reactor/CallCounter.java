package io.rrdma.reactor;

/** What a server or a client counts. Later releases may add values. */
public enum CallCounter {
  /** Calls that this end began. */
  CALLS_MADE,
  /** Calls that this end began and that ended in an error. */
  CALLS_FAILED,
  /** Calls that reached a handler here. */
  CALLS_SERVED,
  /** Calls that reached a handler here and were answered with an error. */
  CALLS_SERVED_FAILED,
  /** Calls that were turned away before their handler: no route, a limit, or a codec. */
  CALLS_REFUSED,
  /** Connections that a limit or the admission hook turned away. */
  PEERS_REFUSED,
  /** A level: connections. */
  PEERS,
  /** A level: calls in either direction that hold a place on a connection. */
  OPEN_CALLS,
  /**
   * A level: heap that holds messages for peers that are not taking them, or have no place for
   * their calls.
   */
  BUFFERED_BYTES;

  /** Whether this is a present level, which also falls, and not a running total. */
  public boolean isLevel() {
    return this == PEERS || this == OPEN_CALLS || this == BUFFERED_BYTES;
  }
}
