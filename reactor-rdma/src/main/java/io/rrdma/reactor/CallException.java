package io.rrdma.reactor;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** The failure of one call. {@link #reason()} is its code. */
public final class CallException extends RdmaException {
  private static final long serialVersionUID = 1;

  private final boolean mayHaveRun;
  private final int status;

  /** Whether the application made it, to answer with. One that ended a call is not passed on. */
  final boolean isAnswer;

  /**
   * An error for a handler or an interceptor to answer with. The caller gets this status and this
   * message, with reason {@code HANDLER_FAILED}, and the server logs nothing. Of any other error,
   * including one that a downstream call ended in, the caller gets only an id.
   *
   * @param status the application's own code, which is not 0
   */
  public CallException(int status, String message) {
    super(Reason.HANDLER_FAILED, message);
    mayHaveRun = true;
    this.status = status;
    isAnswer = true;
    if (status == 0) {
      throw new IllegalArgumentException("Status 0 stands for none: choose another");
    }
  }

  CallException(
      Reason reason, boolean mayHaveRun, int status, String message, @Nullable Throwable cause) {
    super(reason, message, cause);
    this.mayHaveRun = mayHaveRun;
    isAnswer = false;
    this.status = status;
  }

  /** False only if the handler certainly did not start, so that repeating the call is safe. */
  public boolean mayHaveRun() {
    return mayHaveRun;
  }

  /** The status that the handler gave, or 0 if it gave none. */
  public int status() {
    return status;
  }
}
