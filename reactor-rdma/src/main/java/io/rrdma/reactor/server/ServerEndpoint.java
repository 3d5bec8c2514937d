package io.rrdma.reactor.server;

import io.rrdma.cm.Address;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.call.CallCounters;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.session.Session;
import io.rrdma.reactor.session.SessionGroup;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.Listener;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Listens, and decides which clients get in. */
public final class ServerEndpoint extends SessionGroup implements RdmaServer {
  /** The transport takes a few more than the limit, so that those can be told which limit it is. */
  private static final int SPARE_CONNECTIONS = 12;

  private final Admission admission;
  private final Consumer<Peer> onPeer;
  private final Limits limits;
  private final CallErrors errors;
  private final CallCounters counters;
  private final int maxConnections;
  private final int maxConnectionsPerHost;
  private final Set<Session> counted = new HashSet<>();
  private final Map<String, Integer> byHost = new HashMap<>();
  private volatile @Nullable Listener listener;

  private ServerEndpoint(Plan plan, Admission admission, Consumer<Peer> onPeer) {
    super(false, plan, plan.settings().get(EndpointSettings.MAX_CONNECTIONS) + SPARE_CONNECTIONS);
    this.admission = admission;
    this.onPeer = onPeer;
    limits = scope.limits();
    errors = scope.errors();
    counters = scope.counters();
    maxConnections = plan.settings().get(EndpointSettings.MAX_CONNECTIONS);
    maxConnectionsPerHost = plan.settings().get(EndpointSettings.MAX_CONNECTIONS_PER_HOST);
  }

  public static RdmaServer bind(
      String address, Plan plan, Admission admission, Consumer<Peer> onPeer) {
    ServerEndpoint server = new ServerEndpoint(plan, admission, onPeer);
    try {
      server.listener = server.transport().listen(address, server.tls(), server.events);
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
    return server;
  }

  @Override
  public Address address() {
    return Objects.requireNonNull(listener).address();
  }

  @Override
  protected void onStarted(Session session) {
    RdmaException refusal = isClosing() ? CallErrors.draining() : enrol(session);
    if (refusal != null) {
      refuse(session, Failure.of(refusal, false));
    }
  }

  @Override
  public void onSetup(Session session) {
    Failure rejection = rejection(session);
    if (rejection != null) {
      refuse(session, rejection);
      return;
    }
    session.sendSetup("");
    try {
      onPeer.accept(session.peer());
    } catch (Throwable e) {
      errors.report("The onPeer listener failed", e);
    }
  }

  @Override
  public synchronized void onEnded(Session session, RdmaException cause) {
    if (counted.remove(session)) {
      byHost.computeIfPresent(host(session), (_, n) -> n == 1 ? null : n - 1);
    }
  }

  @Override
  protected void stopListening() {
    Listener bound = listener;
    if (bound != null) {
      bound.close();
    }
  }

  @Override
  protected void startDraining() {
    sessions.forEach(session -> session.execute(session::goAway));
    onIntakeStopped();
  }

  @Override
  public String toString() {
    return "RdmaServer at " + address();
  }

  private synchronized @Nullable RdmaException enrol(Session session) {
    String host = host(session);
    if (counted.size() >= maxConnections) {
      return limits.reached(EndpointSettings.MAX_CONNECTIONS, "try again later");
    }
    int held = byHost.getOrDefault(host, 0);
    if (maxConnectionsPerHost > 0 && held >= maxConnectionsPerHost) {
      return limits.reached(EndpointSettings.MAX_CONNECTIONS_PER_HOST, "share one client");
    }
    if (maxConnectionsPerHost == 0 && held >= Quota.hostShare(maxConnections)) {
      return limits.reached(
          EndpointSettings.MAX_CONNECTIONS,
          "one host gets nine tenths unless maxConnectionsPerHost is set, so share one client");
    }
    counted.add(session);
    byHost.merge(host, 1, Integer::sum);
    return null;
  }

  private @Nullable Failure rejection(Session session) {
    try {
      return admission.admits(session)
          ? null
          : new Failure(
              Reason.REJECTED,
              false,
              0,
              "The server does not admit this address or these credentials: check both");
    } catch (Throwable e) {
      return errors.concealed(
          Reason.REJECTED, false, "The admission hook failed on the credentials", e);
    }
  }

  /** A limit that the user has set holds for each shm port, and the default for all together. */
  private String host(Session session) {
    Address peer = session.peer().remoteAddress();
    return maxConnectionsPerHost == 0 ? Quota.hostOf(peer) : peer.host();
  }

  private void refuse(Session session, Failure failure) {
    counters.add(CallCounter.PEERS_REFUSED);
    session.refuse(failure);
  }
}
