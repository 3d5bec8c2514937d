package io.rrdma.transport;

/** Which threads do a loop's work. */
public enum Threading {
  /** One thread polls the completion queues and runs the handlers. */
  SHARED,
  /** One thread only moves completions into the ring, and a second runs the handlers. */
  DEDICATED,
  /** The application's thread does everything, inside {@link Transport#poll()}. */
  CALLER
}
