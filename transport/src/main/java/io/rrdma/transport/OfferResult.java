package io.rrdma.transport;

/** Whether a connection took a message or an operation. */
public enum OfferResult {
  /** Taken. It will arrive or complete, or else the connection will fail. */
  ACCEPTED,
  /** Not taken. Try again after a poll, or in {@link ConnectionHandler#onWritable}. */
  BACK_PRESSURED,
  /** Not taken, because the connection is closing or closed. */
  CLOSED
}
