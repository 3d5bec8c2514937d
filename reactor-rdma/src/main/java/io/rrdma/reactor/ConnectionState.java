package io.rrdma.reactor;

/** Where a client stands. */
public enum ConnectionState {
  /** No connection, and none is tried before the next call. */
  IDLE,
  CONNECTING,
  CONNECTED,
  /** Waiting to try again. */
  DISCONNECTED,
  CLOSED
}
