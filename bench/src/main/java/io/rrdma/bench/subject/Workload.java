package io.rrdma.bench.subject;

/** What the two processes do. */
public enum Workload {
  /** One request at a time, each sent when the last reply arrives, by the thread that polls. */
  LATENCY,
  /** One request at a time from an application thread, which blocks for the reply. */
  BLOCK,
  /** As {@link #BLOCK}, with a pause of 1 ms after each reply. */
  PAUSED,
  /** As {@link #BLOCK}, from many threads at once. More than 64 are virtual threads. */
  THREADS,
  /** An application thread starts requests on a fixed schedule, and waits for no reply. */
  ARRIVALS,
  /** As {@link #LATENCY}, while a stream of large messages fills the same connection. */
  BULK,
  /** As {@link #BLOCK}, while a stream of large messages fills the same connection. */
  BULK_BLOCK,
  /** As {@link #LATENCY}, with messages that are claimed in place and only numbered. */
  LOAN,
  /** The command {@code rrdma pipe}, once for each sample. */
  PIPE,
  /** A Spark job that reads a new shuffle, once for each sample. */
  SHUFFLE,
  /** As {@link #SHUFFLE}, timed by how long the job's tasks waited for blocks. */
  FETCH_WAIT,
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
    return switch (this) {
      case THREADS, PIPELINE, STREAM, READ, WRITE -> false;
      case SHUFFLE, FETCH_WAIT -> true;
      case LATENCY, BLOCK, PAUSED, ARRIVALS, BULK, BULK_BLOCK, LOAN, PIPE, LOAD, POST -> true;
    };
  }

  /** Whether calls start on a thread of the application's, and not on the library's. */
  public boolean offLoop() {
    return this == BLOCK || this == THREADS || this == BULK_BLOCK || sparse();
  }

  /** Whether the client is idle for most of the time. */
  public boolean sparse() {
    return this == PAUSED || this == ARRIVALS;
  }

  /** Whether a sample is one long operation, which other processes carry out. */
  public boolean cued() {
    return this == PIPE || onCluster();
  }

  public boolean onCluster() {
    return this == SHUFFLE || this == FETCH_WAIT;
  }

  public boolean scheduled() {
    return this == LOAD || this == ARRIVALS;
  }

  public boolean besideBulk() {
    return this == BULK || this == BULK_BLOCK;
  }
}
