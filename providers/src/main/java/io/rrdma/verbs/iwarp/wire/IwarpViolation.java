package io.rrdma.verbs.iwarp.wire;

/** The peer sent something that ends the stream. It has no stack trace, since peers cause it. */
public final class IwarpViolation extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Terminate terminate;

  public IwarpViolation(Terminate terminate) {
    this(terminate, terminate.describe());
  }

  public IwarpViolation(Terminate terminate, String message) {
    super(message, null, false, false);
    this.terminate = terminate;
  }

  /** What the peer should be told. */
  public Terminate terminate() {
    return terminate;
  }
}
