package io.rrdma.verbs.iwarp.wire;

/** The peer sent something that ends the stream. It has no stack trace, since peers cause it. */
public final class Violation extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Terminate terminate;

  public Violation(Terminate terminate) {
    this(terminate, terminate.describe());
  }

  public Violation(Terminate terminate, String message) {
    super(message, null, false, false);
    this.terminate = terminate;
  }

  /** What the peer should be told. */
  public Terminate terminate() {
    return terminate;
  }
}
