package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * Keeps a client connected. A round tries each address once, and rounds are a growing pause apart.
 * Calls wait here while there is no session. For the loop's thread, unless a method says otherwise.
 */
final class Dialer extends CallTarget {
  private final Endpoint client;
  private final List<Address> addresses;
  private final long reconnectWaitNs;
  private final long minBackoffNs;
  private final long maxBackoffNs;
  private final int maxWaiting;
  private final LoopTimer retry;
  private final LoopTimer expiry;
  private final Runnable onLoopClosed;
  private final States states;

  /** Each waiter with the time that it came, oldest first. */
  private final LinkedHashMap<Waiter, Long> waiting = new LinkedHashMap<>();

  private final List<RdmaException> roundFailures = new ArrayList<>();
  private ConnectionState state = ConnectionState.IDLE;
  private @Nullable Session current;
  private @Nullable Connection attempt;
  private int addressIndex;
  private long backoffNs;
  private long waitNs;
  private boolean wasConnected;
  private boolean draining;

  /** Why there is no session. Nobody stops waiting before there is a reason to give. */
  private @Nullable RdmaException failure;

  Dialer(Endpoint client, Loop loop, List<Address> addresses, Settings settings) {
    super(loop, client);
    this.client = client;
    this.addresses = addresses;
    waitNs = settings.get(EndpointSettings.CONNECT_WAIT).toNanos();
    reconnectWaitNs = settings.get(EndpointSettings.RECONNECT_WAIT).toNanos();
    minBackoffNs = settings.get(EndpointSettings.MIN_BACKOFF).toNanos();
    maxBackoffNs = settings.get(EndpointSettings.MAX_BACKOFF).toNanos();
    maxWaiting = settings.get(EndpointSettings.MAX_WAITING_CALLS);
    backoffNs = minBackoffNs;
    states = new States(loop, errors);
    retry = loop.timer(this::dial);
    expiry = loop.timer(this::expire);
    onLoopClosed = this::onLoopClosed;
    loop.onFinish(onLoopClosed);
    if (loop.isClosed()) {
      loop.forgetOnFinish(onLoopClosed);
      throw Errors.closed("transport");
    }
  }

  /** Any thread may call. */
  Flux<ConnectionState> states() {
    return states.flux();
  }

  @Override
  @Nullable RdmaException refusal() {
    return client.shutdown.hasBegun() ? Errors.closed("client") : null;
  }

  @Override
  void dispatch(Waiter waiter) {
    if (current != null) {
      waiter.onSession(current);
    } else if (state == ConnectionState.CLOSED) {
      waiter.onUnavailable(failure == null ? Errors.closed("client") : failure);
    } else if (waiting.size() >= maxWaiting) {
      waiter.onUnavailable(
          client.limits.reached(EndpointSettings.MAX_WAITING_CALLS, "wait for the connection"));
    } else {
      waiting.put(waiter, System.nanoTime());
      if (state == ConnectionState.IDLE) {
        dial();
      } else if (failure != null && !expiry.isSet()) {
        expiry.set(waitNs);
      }
    }
  }

  @Override
  void forget(Waiter waiter) {
    waiting.remove(waiter);
    stopIfDrained();
  }

  boolean isAttempt(Connection connection) {
    return connection.equals(attempt);
  }

  void onReady(Session session) {
    attempt = null;
    current = session;
    failure = null;
    wasConnected = true;
    waitNs = reconnectWaitNs;
    backoffNs = minBackoffNs;
    roundFailures.clear();
    expiry.cancel();
    while (!waiting.isEmpty()) {
      waiting.pollFirstEntry().getKey().onSession(session);
    }
    enter(ConnectionState.CONNECTED);
    stopIfDrained();
  }

  void onGoAway(Session session) {
    if (session.equals(current)) {
      lose(Server.draining(), 0);
    }
  }

  void onEnded(Connection connection, RdmaException cause) {
    if (isAttempt(connection)) {
      attempt = null;
      onAttemptFailed(cause);
    } else if (current != null && connection.equals(current.connection)) {
      lose(cause, ThreadLocalRandom.current().nextLong(minBackoffNs));
    }
  }

  void drain() {
    draining = true;
    stopIfDrained();
  }

  void stop(RdmaException cause) {
    if (state == ConnectionState.CLOSED) {
      return;
    }
    failure = cause;
    current = null;
    retry.cancel();
    expiry.cancel();
    Connection abandoned = attempt;
    attempt = null;
    if (abandoned != null) {
      abandoned.abort(cause);
    }
    loop.forgetOnFinish(onLoopClosed);
    enter(ConnectionState.CLOSED);
    failWaiting(cause, 0);
    client.shutdown.onIntakeStopped();
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    RdmaException last = failure;
    return state
        + ", "
        + waiting.size()
        + " calls waiting"
        + (last == null ? "" : ". " + last.getMessage());
  }

  private void onLoopClosed() {
    RdmaException cause = loop.failure();
    stop(cause == null ? Errors.closed("transport") : cause);
    if (cause != null) {
      client.shutdown.fail(cause);
    }
  }

  private void lose(RdmaException cause, long pauseNs) {
    current = null;
    failure = cause;
    addressIndex = (addressIndex + 1) % addresses.size();
    retry.set(pauseNs);
    enter(ConnectionState.DISCONNECTED);
  }

  private void dial() {
    enter(ConnectionState.CONNECTING);
    try {
      attempt = client.transport().connect(addresses.get(addressIndex).toString(), client.events);
    } catch (RdmaException e) {
      if (loop.failure() != null) {
        onLoopClosed();
      } else if (e.reason() == Reason.CLOSED) {
        stop(e);
      } else {
        onAttemptFailed(e);
      }
    }
  }

  private void onAttemptFailed(RdmaException cause) {
    roundFailures.add(cause);
    addressIndex = (addressIndex + 1) % addresses.size();
    if (roundFailures.size() < addresses.size()) {
      dial();
      return;
    }
    boolean refused = roundFailures.stream().allMatch(Dialer::isRefusal);
    RdmaException summary = summarize(roundFailures);
    roundFailures.clear();
    boolean giveUp = !wasConnected && (refused || waitNs == 0 || waiting.isEmpty());
    failure = giveUp ? null : summary;
    if (giveUp) {
      backoffNs = minBackoffNs;
      expiry.cancel();
      List<Waiter> failed = takeWaiting(0);
      enter(ConnectionState.IDLE);
      failed.forEach(waiter -> waiter.onUnavailable(summary));
    } else {
      retry.set(backoffNs / 2 + ThreadLocalRandom.current().nextLong(backoffNs / 2 + 1));
      backoffNs = Math.min(2 * backoffNs, maxBackoffNs);
      enter(ConnectionState.DISCONNECTED);
      if (refused) {
        failWaiting(summary, 0);
      }
      expire();
    }
    stopIfDrained();
  }

  /** Whether the server answered and said no, which waiting is unlikely to change. */
  private static boolean isRefusal(RdmaException cause) {
    return cause instanceof CallException
        ? cause.reason() != Reason.CLOSED
        : cause.reason() == Reason.PROTOCOL_VIOLATION;
  }

  private static RdmaException summarize(List<RdmaException> failures) {
    RdmaException first = failures.getFirst();
    if (failures.size() == 1) {
      return first;
    }
    String all = failures.stream().map(Throwable::getMessage).collect(Collectors.joining("; "));
    return new RdmaException(first.reason(), "No address could be used. " + all, first);
  }

  private void expire() {
    if (failure != null) {
      failWaiting(failure, waitNs);
      if (!waiting.isEmpty()) {
        expiry.set(waiting.firstEntry().getValue() + waitNs - System.nanoTime());
      }
      stopIfDrained();
    }
  }

  private void failWaiting(RdmaException cause, long olderThanNs) {
    takeWaiting(olderThanNs).forEach(waiter -> waiter.onUnavailable(cause));
  }

  /** Takes them out before any is told, since its subscriber may call again at once. */
  private List<Waiter> takeWaiting(long olderThanNs) {
    List<Waiter> taken = new ArrayList<>();
    long nowNs = System.nanoTime();
    while (!waiting.isEmpty() && nowNs - waiting.firstEntry().getValue() >= olderThanNs) {
      taken.add(waiting.pollFirstEntry().getKey());
    }
    return taken;
  }

  private void stopIfDrained() {
    if (draining && waiting.isEmpty() && state != ConnectionState.CLOSED) {
      client.sessions.forEach(session -> session.control.closeWhenIdle());
      stop(Errors.closed("client"));
    }
  }

  private void enter(ConnectionState next) {
    if (state == next || state == ConnectionState.CLOSED) {
      return;
    }
    state = next;
    states.add(next);
  }
}
