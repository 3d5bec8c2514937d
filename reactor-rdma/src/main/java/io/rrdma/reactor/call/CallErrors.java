package io.rrdma.reactor.call;

import io.rrdma.cm.Address;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Words the errors of one endpoint's calls, and logs those that a peer may not see. */
public final class CallErrors {
  private static final String PEERS_CODEC_FAILED =
      "A codec of the serving end failed, so check that both ends give the route the same codecs";

  private final ErrorLog log = new ErrorLog(RdmaEndpoint.class);
  private final ApiAccess api;

  public CallErrors(ApiAccess api) {
    this.api = api;
  }

  public static RdmaException closed(String what) {
    return new RdmaException(Reason.CLOSED, "The " + what + " was closed: use one that is open");
  }

  public static RdmaException draining() {
    return new RdmaException(Reason.CLOSED, "The server is closing: connect to another");
  }

  /** What a subscriber gets for a failure at this end that concerns no route. */
  public CallException local(boolean mayHaveRun, RdmaException cause) {
    return api.exception(Failure.of(cause, mayHaveRun), Map.of(), cause);
  }

  /** What a client gets when a server answers its SETUP with an ERROR. */
  public CallException refused(Address server, Failure failure) {
    String text = server + " refused the connection. " + failure.text();
    return api.exception(
        new Failure(failure.reason(), false, failure.status(), text), Map.of(), null);
  }

  /**
   * What a peer may know of an error of the application's: the text of an answer that was made for
   * it, or else only an id that the log repeats.
   *
   * @param what a constant sentence without its end, for the peer and the log
   */
  public Failure concealed(Reason reason, boolean mayHaveRun, String what, Throwable error) {
    if (error instanceof CallException own && api.isAnswer(own)) {
      return new Failure(reason, mayHaveRun, own.status(), String.valueOf(own.getMessage()));
    }
    String id = log.report(what, error);
    return new Failure(reason, mayHaveRun, 0, what + ": see error " + id + " in that end's log");
  }

  /** The entries that a caller may see of an error of the application's. */
  Map<String, String> metadataOf(Throwable error) {
    return error instanceof CallException own && api.isAnswer(own) ? own.metadata() : Map.of();
  }

  public void report(String what, Throwable error) {
    log.report(what, error);
  }

  /** Runs code that signals subscribers, and logs what one of them throws. */
  public void signal(Runnable signal) {
    try {
      signal.run();
    } catch (Throwable e) {
      subscriberThrew(e);
    }
  }

  void subscriberThrew(Throwable error) {
    log.report("A subscriber or a subscription threw, which Reactive Streams forbids", error);
  }

  /** What a caller gets for an ERROR frame, or with a cause for a failure at its own end. */
  CallException ofCall(
      RouteSpec<?, ?> route,
      Failure failure,
      Map<String, String> metadata,
      @Nullable RdmaException cause) {
    if (failure.status() != 0) {
      return api.exception(failure, metadata, cause);
    }
    String outcome = failure.mayHaveRun() ? " failed, and may have run. " : " did not run. ";
    String text = "The call to " + route.label() + outcome + failure.text();
    return api.exception(
        new Failure(failure.reason(), failure.mayHaveRun(), 0, text), metadata, cause);
  }

  /** What a caller is told of a failure at the end that serves it. */
  Failure served(RdmaException cause, boolean mayHaveRun) {
    Throwable thrown = cause.getCause();
    return cause.reason() == Reason.CODEC_FAILED && thrown != null
        ? concealed(Reason.CODEC_FAILED, mayHaveRun, PEERS_CODEC_FAILED, thrown)
        : Failure.of(cause, mayHaveRun);
  }

  static RdmaException unknownRoute(@Nullable Handler handler, int type) {
    return new RdmaException(
        Reason.UNKNOWN_ROUTE,
        handler == null
            ? "The peer has no handler for that route: check its name, and that the peer serves it"
            : "The peer serves that route as %s, not as %s: make that kind of call"
                .formatted(CallFrames.kindName(handler.kind()), CallFrames.kindName(type)));
  }

  static RdmaException secondReply() {
    return new RdmaException(
        Reason.HANDLER_FAILED,
        "The peer gave an upload more than one reply: serve it with onUpload, or make a duplex call");
  }

  static RdmaException timedOutUnconnected(RdmaException cause) {
    return new RdmaException(
        Reason.TIMED_OUT,
        "Its deadline passed while there was no connection. " + cause.getMessage(),
        cause);
  }

  static RdmaException timedOut() {
    return new RdmaException(
        Reason.TIMED_OUT, "Its deadline passed: allow more time, or see why the peer is slow");
  }
}
