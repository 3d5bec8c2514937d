package io.rrdma.reactor;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** What servers and clients share: handlers, limits, sessions and the way they end. */
abstract class Endpoint implements RdmaEndpoint {
  final Long2ObjectHashMap<Handler> handlers = new Long2ObjectHashMap<>();
  final Limits limits;
  final CallOptions options;
  final List<ClientInterceptor> interceptors;
  final Counters counters = new Counters();
  final ErrorLog errors = new ErrorLog(RdmaEndpoint.class);
  final Set<Session> sessions = ConcurrentHashMap.newKeySet();
  final ConnectionHandler events = new SessionEvents(this);
  final Shutdown shutdown;
  private final Transport transport;
  private final long setupTimeoutNs;

  Endpoint(
      Settings settings,
      Limits limits,
      Routes routes,
      CallOptions options,
      List<ClientInterceptor> interceptors,
      TransportChoice choice,
      int maxConnections) {
    this.limits = limits;
    this.options = options;
    this.interceptors = List.copyOf(interceptors);
    routes.handlers().forEach(handler -> handlers.put(handler.route().id, handler));
    setupTimeoutNs = settings.get(EndpointSettings.SETUP_TIMEOUT).toNanos();
    transport = choice.obtain(maxConnections);
    shutdown = new Shutdown(this, choice.isOwn(), settings.get(EndpointSettings.DRAIN_TIMEOUT));
  }

  /** The word for this end in messages. */
  abstract String role();

  /** A connection is established. These hooks run on its loop. */
  abstract void onConnected(Session session);

  /** A connection was never established. */
  void onConnectFailed(Connection connection, @Nullable RdmaException cause) {}

  /** The peer's SETUP has come. */
  abstract void onSetup(Session session);

  void onGoAway(Session session) {}

  /** A session takes no more calls. Its open ones are failed after this. */
  abstract void onEnded(Session session, RdmaException cause);

  /** Frees the address, if there is one. It may block, and may be called again. */
  void stopListening() {}

  /** Lets the sessions run out. This or the next leads to {@link Shutdown#onIntakeStopped}. */
  abstract void startDraining();

  /** Takes nothing further, before the sessions are closed. */
  abstract void stopIntake();

  /** Takes a session for which the shutdown is held. */
  final void add(Session session) {
    sessions.add(session);
    session.control.awaitSetup(setupTimeoutNs);
    onConnected(session);
  }

  final void remove(Session session) {
    sessions.remove(session);
    shutdown.release();
  }

  @Override
  public final Transport transport() {
    return transport;
  }

  @Override
  public final long count(CallCounter counter) {
    return switch (counter) {
      case PEERS -> sessions.size();
      case OPEN_CALLS -> sessions.stream().mapToLong(Session::openCalls).sum();
      case BUFFERED_BYTES -> limits.buffered.get();
      default -> counters.total(counter);
    };
  }

  @Override
  public final String dump() {
    return this
        + "\n"
        + sessions.stream()
            .map(session -> "  " + session + "\n")
            .sorted()
            .collect(Collectors.joining())
        + transport.dump();
  }

  @Override
  public final Mono<Void> drain() {
    return Mono.defer(
        () -> {
          shutdown.drain();
          return onClose();
        });
  }

  @Override
  public final Mono<Void> onClose() {
    return shutdown.whenClosed();
  }

  @Override
  public final void close() {
    shutdown.close();
  }
}
