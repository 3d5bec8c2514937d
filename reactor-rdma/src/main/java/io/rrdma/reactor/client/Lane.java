package io.rrdma.reactor.client;

import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester.Waiter;
import io.rrdma.reactor.session.Session;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client's work on one loop: its dialers, and when its calls give up waiting for them. For the
 * loop's thread, unless a method says otherwise.
 */
final class Lane implements Dialer.Owner, Lobby.Owner, Servers.Listener {
  /** The client. */
  interface Owner {
    Connection connect(Dialer dialer, Destination to);

    void onConnected();

    /** Whether any lane has ever been. */
    boolean wasConnected();

    /** Lets the sessions of this loop run out. */
    void closeWhenIdle(Loop loop);

    /** The lane has stopped, with a failure if its loop could not go on. */
    void onStopped(@Nullable RdmaException failure);
  }

  /** How long a crowd of calls waits for further replicas, or the first would get them all. */
  private static final long GRACE_NS = 100_000_000;

  final Loop loop;
  final Lobby lobby;
  final Servers servers;
  private final Owner owner;
  private final Consumer<ConnectionState> states;
  private final Dialers dialers;
  private final LoopTimer grace;
  private final long connectWaitNs;
  private final long reconnectWaitNs;
  private final Runnable onLoopClosed = this::onLoopClosed;
  private ConnectionState state = ConnectionState.IDLE;
  private boolean started;
  private boolean draining;

  /** For other threads to show. */
  private volatile @Nullable RdmaException lastFailure;

  @SuppressWarnings("NullAway") // The parts only keep this reference.
  Lane(
      Loop loop,
      Settings settings,
      CallScope scope,
      Servers.Maker maker,
      Consumer<ConnectionState> states,
      Owner owner) {
    this.loop = loop;
    this.states = states;
    this.owner = owner;
    dialers = new Dialers(loop, new Backoff(settings), this);
    grace = loop.timer(this::admitWaiting);
    connectWaitNs = settings.get(EndpointSettings.CONNECT_WAIT).toNanos();
    reconnectWaitNs = settings.get(EndpointSettings.RECONNECT_WAIT).toNanos();
    lobby = new Lobby(loop, scope, settings.get(EndpointSettings.MAX_WAITING_CALLS), this);
    servers = maker.make(lobby, this);
  }

  /** Has the lane stop with its loop, and returns false if that has ended. Any thread may call. */
  boolean attach() {
    loop.onFinish(onLoopClosed);
    return !loop.isClosed();
  }

  /** Any thread may call. */
  void detach() {
    loop.forgetOnFinish(onLoopClosed);
  }

  void drain() {
    lobby.runOverflow();
    draining = true;
    onFewerWaiting();
  }

  void stop(RdmaException cause) {
    if (state != ConnectionState.CLOSED) {
      lastFailure = cause;
      lobby.close(cause);
      stopDialing(cause);
      detach();
      enter(ConnectionState.CLOSED);
      lobby.failAll(cause);
      owner.onStopped(loop.failure());
    }
  }

  @Override
  public boolean place(Waiter waiter) {
    return servers.place(waiter);
  }

  @Override
  public void onWaiting() {
    if (!started) {
      started = true;
      enter(ConnectionState.CONNECTING);
      servers.start();
    }
  }

  @Override
  public void onFewerWaiting() {
    if (draining && lobby.size() == 0 && state != ConnectionState.CLOSED) {
      owner.closeWhenIdle(loop);
      stop(CallErrors.closed("client"));
    }
  }

  @Override
  public RdmaException cause() {
    List<RdmaException> known =
        Stream.concat(servers.failures().stream(), dialers.failures()).toList();
    return known.isEmpty()
        ? new RdmaException(Reason.TIMED_OUT, "No connection to " + servers + " is set up yet")
        : Dialer.summarize(known);
  }

  @Override
  public void onWanted(Set<List<Destination>> wanted) {
    List<Session> removed = dialers.retain(wanted);
    removed.forEach(servers::remove);
    dialers.add(wanted);
    for (Session session : removed) {
      session.calls().moveUnsent();
      session.closeWhenIdle();
    }
    onRoundFailed();
  }

  @Override
  public void onUsableChanged() {
    if (lobby.size() > 1 && servers.isUsable() && expectsMore()) {
      lobby.liftLimit();
      if (!grace.isSet()) {
        grace.set(GRACE_NS);
      }
      showState();
    } else {
      admitWaiting();
    }
  }

  @Override
  public Connection connect(Dialer dialer, Destination to) {
    try {
      return owner.connect(dialer, to);
    } catch (RdmaException e) {
      if (loop.failure() != null) {
        onLoopClosed();
      } else if (e.reason() == Reason.CLOSED) {
        stop(e);
      }
      throw e;
    }
  }

  @Override
  public void onAttempt() {
    showState();
  }

  @Override
  public void onConnected(Session session) {
    owner.onConnected();
    lastFailure = null;
    servers.add(session);
    onUsableChanged();
  }

  @Override
  public void onLost(Session session) {
    servers.remove(session);
    lastFailure = servers.isUsable() ? null : cause();
    showState();
  }

  /** Nobody stops waiting for the first connection before every address has been tried. */
  @Override
  public void onRoundFailed() {
    if (!started || servers.isSearching() || !dialers.allFailed()) {
      onUsableChanged();
      return;
    }
    boolean refused = dialers.allRefused();
    RdmaException cause = cause();
    if (!owner.wasConnected() && (refused || connectWaitNs == 0 || lobby.size() == 0)) {
      lastFailure = null;
      lobby.liftLimit();
      stopDialing(cause);
      enter(ConnectionState.IDLE);
      lobby.failAll(cause);
    } else {
      lastFailure = cause;
      showState();
      if (refused) {
        lobby.failAll(cause);
      }
      lobby.limitWait(owner.wasConnected() ? reconnectWaitNs : connectWaitNs);
    }
    onFewerWaiting();
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    RdmaException last = lastFailure;
    return "%s, %s, %d calls waiting%s"
        .formatted(servers, state, lobby.size(), last == null ? "" : ". " + last.getMessage());
  }

  private boolean expectsMore() {
    return servers.isSearching() || dialers.anyInFirstRound();
  }

  private void admitWaiting() {
    grace.cancel();
    while (lobby.size() > 0 && servers.isUsable()) {
      lobby.admitNext();
    }
    showState();
    if (owner.wasConnected() && state != ConnectionState.CLOSED) {
      lobby.limitWait(reconnectWaitNs);
    }
    onFewerWaiting();
  }

  private void onLoopClosed() {
    RdmaException cause = loop.failure();
    stop(cause == null ? CallErrors.closed("transport") : cause);
  }

  private void stopDialing(RdmaException cause) {
    started = false;
    grace.cancel();
    servers.stop();
    dialers.stop(cause);
  }

  private void showState() {
    if (servers.isUsable()) {
      enter(ConnectionState.CONNECTED);
    } else if (servers.isSearching() || dialers.anyTrying()) {
      enter(ConnectionState.CONNECTING);
    } else if (started) {
      enter(ConnectionState.DISCONNECTED);
    }
  }

  private void enter(ConnectionState next) {
    if (state != next && state != ConnectionState.CLOSED) {
      state = next;
      states.accept(next);
    }
  }
}
