package io.rrdma.reactor.client;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.session.Session;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection, to the first of its destinations that works. A round tries each once, and
 * rounds are a growing pause apart. For the loop's thread.
 */
final class Dialer {
  interface Owner {
    /** Starts a connection whose events are for this dialer, or throws. */
    Connection connect(Dialer dialer, Destination to);

    void onAttempt();

    void onConnected(Session session);

    void onLost(Session session);

    void onRoundFailed();
  }

  /** A burst of calls, which may be another client's, has filled the loop's command ring. */
  private static final long RING_RETRY_NS = 1_000_000;

  private static final int MOST_NAMED = 16;

  private final List<Destination> destinations;
  private final Backoff backoff;
  private final Owner owner;
  private final LoopTimer retry;
  private final List<RdmaException> roundFailures = new ArrayList<>();
  private @Nullable Connection attempt;
  private @Nullable Session current;
  private @Nullable RdmaException failure;
  private int index;
  private boolean trying;
  private boolean roundFailed;
  private boolean refused;
  private boolean stopped;

  Dialer(Loop loop, List<Destination> destinations, Backoff backoff, Owner owner) {
    this.destinations = destinations;
    this.backoff = backoff;
    this.owner = owner;
    retry = loop.timer(this::dial);
  }

  static RdmaException summarize(List<RdmaException> failures) {
    RdmaException first = failures.getFirst();
    if (failures.size() == 1) {
      return first;
    }
    String all =
        failures.stream()
            .limit(MOST_NAMED)
            .map(Throwable::getMessage)
            .collect(Collectors.joining("; "));
    String more =
        failures.size() > MOST_NAMED ? "; and " + (failures.size() - MOST_NAMED) + " more" : "";
    return new RdmaException(first.reason(), "No address could be used. " + all + more, first);
  }

  void dial() {
    if (stopped) {
      return;
    }
    trying = true;
    owner.onAttempt();
    try {
      attempt = owner.connect(this, destinations.get(index));
    } catch (RdmaException e) {
      if (stopped) {
        return; // The transport has closed.
      } else if (e.reason() == Reason.LIMIT_REACHED) {
        retry.set(RING_RETRY_NS);
      } else {
        onAttemptFailed(e);
      }
    }
  }

  /** Makes no further attempt, and returns the session that it had. */
  @Nullable Session stop(RdmaException cause) {
    stopped = true;
    retry.cancel();
    Connection abandoned = attempt;
    Session last = current;
    attempt = null;
    current = null;
    if (abandoned != null) {
      abandoned.abort(cause);
    }
    return last;
  }

  boolean isAttempting(Connection connection) {
    return connection.equals(attempt);
  }

  boolean isTrying() {
    return trying;
  }

  /** Whether a whole round has failed since it was last connected. */
  boolean hasFailed() {
    return roundFailed;
  }

  /** Whether every server of that round answered and said no. */
  boolean wasRefused() {
    return refused;
  }

  /** Why it has no session, if anything has failed. */
  @Nullable RdmaException failure() {
    return failure != null || roundFailures.isEmpty() ? failure : summarize(roundFailures);
  }

  void onSetup(Session session) {
    attempt = null;
    current = session;
    failure = null;
    trying = false;
    roundFailed = false;
    backoff.reset();
    roundFailures.clear();
    owner.onConnected(session);
  }

  void onGoAway(Session session) {
    if (session.equals(current)) {
      lose(session, CallErrors.draining(), 0);
    }
  }

  void onEnded(Connection connection, RdmaException cause) {
    if (current != null && current.connection().equals(connection)) {
      lose(current, cause, backoff.momentNs());
    } else if (isAttempting(connection)) {
      attempt = null;
      onAttemptFailed(cause);
    }
  }

  private void lose(Session session, RdmaException cause, long pauseNs) {
    current = null;
    failure = cause;
    index = (index + 1) % destinations.size();
    retry.set(pauseNs);
    owner.onLost(session);
  }

  private void onAttemptFailed(RdmaException cause) {
    roundFailures.add(cause);
    index = (index + 1) % destinations.size();
    if (roundFailures.size() < destinations.size()) {
      dial();
      return;
    }
    refused = roundFailures.stream().allMatch(Dialer::isRefusal);
    failure = summarize(roundFailures);
    roundFailures.clear();
    trying = false;
    roundFailed = true;
    retry.set(backoff.nextNs());
    owner.onRoundFailed();
  }

  /** Whether the server answered and said no, which waiting is unlikely to change. */
  private static boolean isRefusal(RdmaException cause) {
    return cause instanceof CallException
        ? cause.reason() != Reason.CLOSED
        : cause.reason() == Reason.PROTOCOL_VIOLATION || cause.reason() == Reason.TLS_FAILED;
  }
}
