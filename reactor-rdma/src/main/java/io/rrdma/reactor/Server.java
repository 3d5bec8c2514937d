package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.transport.Listener;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Listens, and decides which clients get in. */
final class Server extends Endpoint implements RdmaServer {
  /** The transport takes a few more than the limit, so that those can be told which limit it is. */
  private static final int SPARE_CONNECTIONS = 12;

  private final BiPredicate<Address, String> admission;
  private final Consumer<Peer> onPeer;
  private final int maxConnections;
  private final int maxConnectionsPerHost;
  private final Set<Session> counted = new HashSet<>();
  private final Map<String, Integer> byHost = new HashMap<>();
  private volatile @Nullable Listener listener;

  private Server(ServerBuilder builder, Settings settings) {
    super(
        settings,
        new Limits(EndpointSettings.SERVER_PREFIX, EndpointSettings.SERVER, settings),
        builder.routes,
        CallOptions.NONE,
        List.of(),
        builder.transport,
        settings.get(EndpointSettings.MAX_CONNECTIONS) + SPARE_CONNECTIONS);
    admission = builder.admission;
    onPeer = builder.onPeer;
    maxConnections = settings.get(EndpointSettings.MAX_CONNECTIONS);
    maxConnectionsPerHost = settings.get(EndpointSettings.MAX_CONNECTIONS_PER_HOST);
  }

  static Server bind(ServerBuilder builder, String address) {
    Server server = new Server(builder, builder.settings);
    try {
      server.listener = server.transport().listen(address, server.events);
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
    return server;
  }

  static RdmaException draining() {
    return new RdmaException(Reason.CLOSED, "The server is closing: connect to another");
  }

  @Override
  public Address address() {
    return Objects.requireNonNull(listener).address();
  }

  @Override
  String role() {
    return "server";
  }

  @Override
  void onConnected(Session session) {
    RdmaException refusal = shutdown.hasBegun() ? draining() : count(session);
    if (refusal != null) {
      refuse(session, Errors.failure(refusal, false));
    }
  }

  @Override
  void onSetup(Session session) {
    Failure rejection = rejection(session.peer);
    if (rejection != null) {
      refuse(session, rejection);
      return;
    }
    session.control.sendSetup("");
    try {
      onPeer.accept(session.peer);
    } catch (Throwable e) {
      errors.report("The onPeer listener failed", e);
    }
  }

  @Override
  synchronized void onEnded(Session session, RdmaException cause) {
    if (counted.remove(session)) {
      byHost.computeIfPresent(host(session), (_, n) -> n == 1 ? null : n - 1);
    }
  }

  @Override
  void stopListening() {
    Listener bound = listener;
    if (bound != null) {
      bound.close();
    }
  }

  @Override
  void startDraining() {
    sessions.forEach(session -> session.execute(session.control::goAway));
    shutdown.onIntakeStopped();
  }

  @Override
  void stopIntake() {
    shutdown.onIntakeStopped();
  }

  @Override
  public String toString() {
    return "RdmaServer at " + address();
  }

  private synchronized @Nullable RdmaException count(Session session) {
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

  private @Nullable Failure rejection(Peer peer) {
    try {
      return admission.test(peer.remoteAddress(), peer.credentials())
          ? null
          : new Failure(
              Reason.REJECTED,
              false,
              0,
              "The server does not admit this address or these credentials: check both");
    } catch (Throwable e) {
      return Errors.concealed(
          errors, Reason.REJECTED, false, "The admission hook failed on the credentials", e);
    }
  }

  /** A limit that the user has set holds for each shm port, and the default for all together. */
  private String host(Session session) {
    Address peer = session.peer.remoteAddress();
    return maxConnectionsPerHost == 0 ? Quota.hostOf(peer) : peer.host();
  }

  private void refuse(Session session, Failure failure) {
    session.tally.add(CallCounter.PEERS_REFUSED);
    session.control.refuse(failure);
  }
}
