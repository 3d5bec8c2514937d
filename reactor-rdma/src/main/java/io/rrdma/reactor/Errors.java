package io.rrdma.reactor;

import io.rrdma.reactor.frame.Failure;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.report.Text;
import org.jspecify.annotations.Nullable;

/** Words the errors of calls. */
final class Errors {

  private static final String PEERS_CODEC_FAILED =
      "A codec of the serving end failed, so check that both ends give the route the same codecs";

  private Errors() {}

  /** What a caller gets for a failure on its own side. */
  static CallException local(@Nullable Route<?, ?> route, boolean mayHaveRun, RdmaException cause) {
    String detail = String.valueOf(cause.getMessage());
    String message = route == null ? detail : describe(route, mayHaveRun, detail);
    return new CallException(cause.reason(), mayHaveRun, 0, message, cause);
  }

  /** What a caller gets for an ERROR frame. */
  static CallException remote(Route<?, ?> route, Failure failure) {
    String message =
        failure.status() == 0
            ? describe(route, failure.mayHaveRun(), failure.text())
            : failure.text();
    return new CallException(
        failure.reason(), failure.mayHaveRun(), failure.status(), message, null);
  }

  static Failure failure(RdmaException cause, boolean mayHaveRun) {
    return new Failure(cause.reason(), mayHaveRun, 0, String.valueOf(cause.getMessage()));
  }

  /**
   * What a peer may know of an error of the application's: the text of an answer that was made for
   * it, or else only an id that the log repeats.
   *
   * @param what a constant sentence without its end, for the peer and the log
   */
  static Failure concealed(
      ErrorLog log, Reason reason, boolean mayHaveRun, String what, Throwable error) {
    if (error instanceof CallException own && own.isAnswer) {
      return new Failure(reason, mayHaveRun, own.status(), String.valueOf(own.getMessage()));
    }
    String id = log.report(what, error);
    return new Failure(reason, mayHaveRun, 0, what + ": see error " + id + " in that end's log");
  }

  /** What a caller is told of a failure at the end that serves it. */
  static Failure served(ErrorLog log, RdmaException cause, boolean mayHaveRun) {
    Throwable thrown = cause.getCause();
    return cause.reason() == Reason.CODEC_FAILED && thrown != null
        ? concealed(log, Reason.CODEC_FAILED, mayHaveRun, PEERS_CODEC_FAILED, thrown)
        : failure(cause, mayHaveRun);
  }

  static RdmaException codecFailed(String verb, Throwable error) {
    if (error instanceof OutOfMemoryError full) {
      return noHeap(full);
    }
    return new RdmaException(
        Reason.CODEC_FAILED,
        "A codec could not "
            + verb
            + " a message ("
            + Text.printable(error.toString())
            + "): check the message, and that both ends give the route the same codecs",
        error);
  }

  static RdmaException noHeap(@Nullable OutOfMemoryError error) {
    return new RdmaException(
        Reason.LIMIT_REACHED,
        "The heap has no room for a message: raise -Xmx, or send less",
        error);
  }

  static RdmaException timedOut() {
    return new RdmaException(
        Reason.TIMED_OUT, "Its deadline passed: allow more time, or see why the peer is slow");
  }

  static RdmaException closed(String what) {
    return new RdmaException(Reason.CLOSED, "The " + what + " was closed: use one that is open");
  }

  static void subscriberThrew(ErrorLog log, Throwable error) {
    log.report("A subscriber or a subscription threw, which Reactive Streams forbids", error);
  }

  private static String describe(Route<?, ?> route, boolean mayHaveRun, String detail) {
    return "The call to "
        + route
        + (mayHaveRun ? " failed, and may have run. " : " did not run. ")
        + detail;
  }
}
