package io.rrdma.reactor.client;

import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.session.Session;
import io.rrdma.reactor.session.SessionGroup;
import io.rrdma.reactor.settings.ClearText;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** A client's lanes, one on each of its loops. It passes each connection's events to its dialer. */
final class Lanes extends SessionGroup implements Lane.Owner {
  /** One in use, and those of servers that are still draining. */
  private static final int MAX_CONNECTIONS = 32;

  /** The most that a loop has before an adapter treats it as a crowd. */
  private static final int MAX_REPLICAS = 512;

  final List<Lane> all;
  private final Settings settings;
  private final Discovery discovery;
  private final States states;
  private final Map<Connection, Dialer> dialers = new ConcurrentHashMap<>();
  private final AtomicInteger running;
  private volatile boolean wasConnected;

  @SuppressWarnings("NullAway") // The lanes only keep this reference.
  Lanes(Discovery discovery, boolean balances, Plan plan) {
    super(true, plan, balances ? MAX_REPLICAS : MAX_CONNECTIONS);
    this.discovery = discovery;
    settings = plan.settings();
    states = new States(scope.errors());
    List<Loop> loops = new ArrayList<>(transport().loops());
    Collections.rotate(loops, -loops.indexOf(transport().nextLoop()));
    all =
        loops.stream()
            .limit(plan.transport().isGuest() ? loops.size() : settings.get(EndpointSettings.LOOPS))
            .map(loop -> newLane(loop, balances))
            .toList();
    running = new AtomicInteger(all.size());
    if (!all.stream().allMatch(Lane::attach)) {
      all.forEach(Lane::detach);
      if (plan.transport().isOwn()) {
        transport().close();
      }
      throw CallErrors.closed("transport");
    }
  }

  Requester.Target target() {
    return all.size() == 1
        ? all.getFirst().lobby
        : new LaneDealer(all, settings.get(EndpointSettings.LOOPS), scope);
  }

  Flux<ConnectionState> states() {
    return states.flux();
  }

  @Override
  public Connection connect(Dialer dialer, Destination to) {
    Tls named = to.isResolved() ? tls().withDefaultServerName(to.name()) : tls();
    Connection connection = transport().connect(to.address().toString(), named, events);
    dialers.put(connection, dialer);
    return connection;
  }

  @Override
  public void onConnected() {
    wasConnected = true;
  }

  @Override
  public boolean wasConnected() {
    return wasConnected;
  }

  @Override
  public void closeWhenIdle(Loop loop) {
    for (Session session : sessions) {
      if (session.calls().loop().equals(loop)) {
        session.closeWhenIdle();
      }
    }
  }

  @Override
  public void onStopped(@Nullable RdmaException failure) {
    if (failure != null) {
      fail(failure);
    }
    if (running.decrementAndGet() == 0) {
      discovery.close();
      onIntakeStopped();
    }
  }

  @Override
  protected void onStarted(Session session) {
    RdmaException refusal =
        attempting(session) == null
            ? closedError()
            : ClearText.refusal(settings, session.connection());
    if (refusal == null) {
      session.sendSetup(settings.get(EndpointSettings.CREDENTIALS));
    } else {
      session.close(refusal);
    }
  }

  @Override
  public void onSetup(Session session) {
    Dialer dialer = attempting(session);
    if (dialer == null) {
      session.close(closedError());
    } else {
      dialer.onSetup(session);
    }
  }

  @Override
  public void onGoAway(Session session) {
    Dialer dialer = dialers.get(session.connection());
    if (dialer != null) {
      dialer.onGoAway(session);
    }
  }

  @Override
  public void onPing(Session session) {
    for (Lane lane : all) {
      if (lane.loop.inLoop()) {
        lane.servers.onPing(session);
      }
    }
  }

  @Override
  public void onEnded(Session session, RdmaException cause) {
    onConnectFailed(session.connection(), cause);
  }

  @Override
  protected void onConnectFailed(Connection connection, @Nullable RdmaException cause) {
    Dialer dialer = dialers.remove(connection);
    if (dialer != null) {
      dialer.onEnded(connection, cause == null ? CallErrors.closed("transport") : cause);
    }
  }

  @Override
  protected void onClosing() {
    all.forEach(lane -> lane.lobby.refuse(closedError()));
  }

  @Override
  protected void startDraining() {
    all.forEach(lane -> lane.loop.execute(lane::drain));
  }

  @Override
  protected void stopIntake() {
    all.forEach(lane -> lane.loop.execute(() -> lane.stop(closedError())));
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    return all.stream().map(lane -> "RdmaClient to " + lane).collect(Collectors.joining("\n"));
  }

  private @Nullable Dialer attempting(Session session) {
    Dialer dialer = dialers.get(session.connection());
    return dialer != null && dialer.isAttempting(session.connection()) ? dialer : null;
  }

  private Lane newLane(Loop loop, boolean balances) {
    Servers.Maker maker =
        (lobby, lane) ->
            balances
                ? new Balancer(
                    new Roster(loop, discovery, settings, lane), new Backoff(settings), lane)
                : new OneServer(discovery.addresses(), lobby, lane);
    return new Lane(loop, settings, scope, maker, states.addLane(loop), this);
  }
}
