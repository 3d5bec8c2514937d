package io.rrdma.reactor;

import io.rrdma.reactor.frame.Metadata;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The failure of one call. {@link #reason()} is its code. */
public final class CallException extends RdmaException {
  private static final long serialVersionUID = 1;

  private final boolean mayHaveRun;
  private final int status;

  /** Null in an error that was serialized. */
  private final transient @Nullable Map<String, String> metadata;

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
    this(status, message, Map.of());
  }

  /**
   * The same, with entries for the caller's {@link #metadata()}.
   *
   * @throws IllegalArgumentException if the entries take more than 16 KiB in all
   */
  public CallException(int status, String message, Map<String, String> metadata) {
    super(Reason.HANDLER_FAILED, message);
    this.metadata = Map.copyOf(metadata);
    Metadata.encode(this.metadata);
    mayHaveRun = true;
    this.status = status;
    isAnswer = true;
    if (status == 0) {
      throw new IllegalArgumentException("Status 0 stands for none: choose another");
    }
  }

  CallException(
      Reason reason,
      boolean mayHaveRun,
      int status,
      String message,
      Map<String, String> metadata,
      @Nullable Throwable cause) {
    super(reason, message, cause);
    this.metadata = metadata;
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

  /** The reply metadata that had arrived when the call failed, and that of the handler's error. */
  public Map<String, String> metadata() {
    return metadata == null ? Map.of() : metadata;
  }
}
