package io.rrdma.verbs.iwarp.wire;

/** The message sequence numbers of one direction of a stream: one count for each DDP queue. */
public final class Sequences {
  private final int[] next;

  public Sequences() {
    this(1);
  }

  /** Starts every queue at {@code first}, so that tests can cross the wraps. */
  public Sequences(int first) {
    next = new int[] {first, first, 1, first};
  }

  int next(int queue) {
    return next[queue];
  }

  void advance(int queue) {
    next[queue]++;
  }
}
