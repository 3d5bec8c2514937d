package io.rrdma.verbs;

/** A queue pair refused a work request. The requests before it in the chain will complete. */
public final class PostException extends RdmaException {
  private static final long serialVersionUID = 1;

  private final int posted;

  public PostException(Reason reason, String message, int posted) {
    super(reason, message);
    this.posted = posted;
  }

  /** How many requests of the chain were posted before the refused one. */
  public int posted() {
    return posted;
  }
}
