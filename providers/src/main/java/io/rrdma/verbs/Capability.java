package io.rrdma.verbs;

/** What only some devices can do. Every device has RC sends, writes and reads. */
public enum Capability {
  /** Sends and writes that carry 32 bits of immediate data. */
  IMMEDIATE_DATA,
  /** Compare-and-swap and fetch-and-add. */
  ATOMICS,
  /** Queue pairs can be connected with {@link QueuePair#modify}, without a connection manager. */
  MANUAL_CONNECTION,
  /** A completion queue can be armed for solicited receives alone. */
  SOLICITED_EVENTS
}
