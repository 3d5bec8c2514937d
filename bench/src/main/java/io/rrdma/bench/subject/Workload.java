package io.rrdma.bench.subject;

/** What the two processes do. */
public enum Workload {
  /** One request at a time, each sent when the last reply arrives, by the thread that polls. */
  LATENCY,
  /** One request at a time from an application thread, which blocks for the reply. */
  BLOCK,
  /** As {@link #BLOCK}, with a pause of 1 ms after each reply. */
  PAUSED,
  /** Requests on a fixed schedule, each timed from when it was due. */
  LOAD,
  /** A fixed number of requests in flight. */
  PIPELINE,
  /** The server sends as fast as the client takes. */
  STREAM,
  /** One-sided reads of the server's memory. */
  READ,
  /** One-sided writes to the server's memory. */
  WRITE,
  /** One post and one poll on a stand-in for libibverbs, in the client alone. */
  POST;

  /** Whether the figure of merit is a time, and not a rate. */
  public boolean timed() {
    return this == LATENCY || offLoop() || this == LOAD || this == POST;
  }

  /** Whether calls start on a thread of the application's, and not on the library's. */
  public boolean offLoop() {
    return this == BLOCK || this == PAUSED;
  }
}
