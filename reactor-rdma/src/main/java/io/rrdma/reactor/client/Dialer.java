package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallTable;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.call.Requester.Waiter;
import io.rrdma.reactor.session.Session;
import io.rrdma.reactor.session.SessionGroup;
import io.rrdma.reactor.settings.ClearText;
import io.rrdma.reactor.settings.EndpointSettings;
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
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Keeps a client connected. A round tries each address once, and rounds are a growing pause apart.
 * Calls wait here while there is no session. For the loop's thread, unless a method says otherwise.
 */
final class Dialer extends SessionGroup {
  /** One in use, and those of servers that are still draining. */
  private static final int MAX_CONNECTIONS = 32;

  private final class Lobby extends Requester.Target {
    Lobby() {
      super(loop, scope);
    }

    @Override
    protected void await(Waiter waiter) {
      if (state == ConnectionState.CLOSED) {
        waiter.onFailure(failure == null ? closedError() : failure);
      } else if (waiting.size() >= maxWaiting) {
        waiter.onFailure(
            scope.limits().reached(EndpointSettings.MAX_WAITING_CALLS, "wait for the connection"));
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
    public void forget(Waiter waiter) {
      waiting.remove(waiter);
      stopIfDrained();
    }
  }

  private record PeerWaiter(MonoSink<Peer> sink, CallErrors errors) implements Waiter {
    @Override
    public void onSession(CallTable calls) {
      sink.success(calls.peer());
    }

    @Override
    public void onFailure(RdmaException cause) {
      sink.error(errors.local(false, cause));
    }
  }

  private final Loop loop;
  private final Lobby target;
  private final Settings settings;
  private final String credentials;
  private final List<Address> addresses;
  private final long reconnectWaitNs;
  private final long minBackoffNs;
  private final long maxBackoffNs;
  private final int maxWaiting;
  private final LoopTimer retry;
  private final LoopTimer expiry;
  private final Runnable onLoopClosed = this::onLoopClosed;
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

  Dialer(List<Address> addresses, Plan plan) {
    super(true, plan, MAX_CONNECTIONS);
    settings = plan.settings();
    credentials = settings.get(EndpointSettings.CREDENTIALS);
    this.addresses = addresses;
    waitNs = settings.get(EndpointSettings.CONNECT_WAIT).toNanos();
    reconnectWaitNs = settings.get(EndpointSettings.RECONNECT_WAIT).toNanos();
    minBackoffNs = settings.get(EndpointSettings.MIN_BACKOFF).toNanos();
    maxBackoffNs = settings.get(EndpointSettings.MAX_BACKOFF).toNanos();
    maxWaiting = settings.get(EndpointSettings.MAX_WAITING_CALLS);
    backoffNs = minBackoffNs;
    loop = transport().nextLoop();
    target = new Lobby();
    states = new States(loop, scope.errors());
    retry = loop.timer(this::dial);
    expiry = loop.timer(this::expire);
    loop.onFinish(onLoopClosed);
    if (loop.isClosed()) {
      loop.forgetOnFinish(onLoopClosed);
      throw CallErrors.closed("transport");
    }
  }

  Requester.Target target() {
    return target;
  }

  /** Any thread may call this, and the next. */
  Flux<ConnectionState> states() {
    return states.flux();
  }

  Mono<Peer> connect() {
    return Mono.create(
        sink -> {
          Waiter waiter = new PeerWaiter(sink, scope.errors());
          RdmaException refusal = target.submit(() -> target.dispatch(waiter));
          if (refusal == null) {
            sink.onCancel(() -> loop.execute(() -> target.forget(waiter)));
          } else {
            waiter.onFailure(refusal);
          }
        });
  }

  @Override
  protected void onStarted(Session session) {
    Connection connection = session.connection();
    RdmaException refusal =
        connection.equals(attempt) ? ClearText.refusal(settings, connection) : closedError();
    if (refusal == null) {
      session.sendSetup(credentials);
    } else {
      session.close(refusal);
    }
  }

  @Override
  public void onSetup(Session session) {
    attempt = null;
    current = session;
    target.use(session.calls());
    failure = null;
    wasConnected = true;
    waitNs = reconnectWaitNs;
    backoffNs = minBackoffNs;
    roundFailures.clear();
    expiry.cancel();
    while (!waiting.isEmpty()) {
      waiting.pollFirstEntry().getKey().onSession(session.calls());
    }
    enter(ConnectionState.CONNECTED);
    stopIfDrained();
  }

  @Override
  public void onGoAway(Session session) {
    if (session.equals(current)) {
      lose(CallErrors.draining(), 0);
    }
  }

  @Override
  public void onEnded(Session session, RdmaException cause) {
    if (session.equals(current)) {
      lose(cause, ThreadLocalRandom.current().nextLong(minBackoffNs));
    } else {
      onConnectFailed(session.connection(), cause);
    }
  }

  @Override
  protected void onConnectFailed(Connection connection, @Nullable RdmaException cause) {
    if (connection.equals(attempt)) {
      attempt = null;
      onAttemptFailed(cause == null ? CallErrors.closed("transport") : cause);
    }
  }

  @Override
  protected void onClosing() {
    target.refuse(closedError());
  }

  @Override
  protected void startDraining() {
    loop.execute(
        () -> {
          draining = true;
          stopIfDrained();
        });
  }

  @Override
  protected void stopIntake() {
    loop.execute(() -> stop(closedError()));
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    RdmaException last = failure;
    return "RdmaClient to %s, %s, %d calls waiting%s"
        .formatted(addresses, state, waiting.size(), last == null ? "" : ". " + last.getMessage());
  }

  private void stop(RdmaException cause) {
    if (state == ConnectionState.CLOSED) {
      return;
    }
    failure = cause;
    current = null;
    target.use(null);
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
    onIntakeStopped();
  }

  private void onLoopClosed() {
    RdmaException cause = loop.failure();
    stop(cause == null ? CallErrors.closed("transport") : cause);
    if (cause != null) {
      fail(cause);
    }
  }

  private void lose(RdmaException cause, long pauseNs) {
    current = null;
    target.use(null);
    failure = cause;
    addressIndex = (addressIndex + 1) % addresses.size();
    retry.set(pauseNs);
    enter(ConnectionState.DISCONNECTED);
  }

  private void dial() {
    enter(ConnectionState.CONNECTING);
    try {
      attempt = transport().connect(addresses.get(addressIndex).toString(), tls(), events);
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
      failed.forEach(waiter -> waiter.onFailure(summary));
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
        : cause.reason() == Reason.PROTOCOL_VIOLATION || cause.reason() == Reason.TLS_FAILED;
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
    takeWaiting(olderThanNs).forEach(waiter -> waiter.onFailure(cause));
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
      sessions.forEach(Session::closeWhenIdle);
      stop(closedError());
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
