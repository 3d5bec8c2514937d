package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** A client: its {@link Dialer} keeps the connection. */
final class Client extends Endpoint implements RdmaClient {
  /** One in use, and those of servers that are still draining. */
  private static final int MAX_CONNECTIONS = 32;

  private record PeerWaiter(MonoSink<Peer> sink) implements CallTarget.Waiter {
    @Override
    public void onSession(Session session) {
      sink.success(session.peer);
    }

    @Override
    public void onUnavailable(RdmaException cause) {
      sink.error(Errors.local(null, false, cause));
    }
  }

  private final List<Address> addresses;
  private final String credentials;
  private final Dialer dialer;
  private final Calls calls;

  Client(ClientBuilder builder, List<Address> addresses) {
    super(
        builder.settings,
        new Limits(EndpointSettings.CLIENT_PREFIX, EndpointSettings.CLIENT, builder.settings),
        builder.routes,
        defaultOptions(builder.settings),
        builder.interceptors,
        builder.transport,
        MAX_CONNECTIONS);
    this.addresses = addresses;
    credentials = builder.settings.get(EndpointSettings.CREDENTIALS);
    dialer = new Dialer(this, transport().nextLoop(), addresses, builder.settings);
    calls = new Calls(dialer, options, interceptors);
  }

  private static CallOptions defaultOptions(Settings settings) {
    Duration timeout = settings.get(EndpointSettings.CALL_TIMEOUT);
    return timeout.isZero() ? CallOptions.NONE : CallOptions.NONE.withTimeout(timeout);
  }

  @Override
  public <I, O> Mono<O> request(Route<I, O> route, I request) {
    return calls.request(route, request);
  }

  @Override
  public <I, O> Flux<O> stream(Route<I, O> route, I request) {
    return calls.stream(route, request);
  }

  @Override
  public <I, O> Flux<O> duplex(Route<I, O> route, Publisher<? extends I> requests) {
    return calls.duplex(route, requests);
  }

  @Override
  public <I> Mono<Void> send(Route<I, Void> route, I message) {
    return calls.send(route, message);
  }

  @Override
  public Caller withTimeout(Duration timeout) {
    return calls.withTimeout(timeout);
  }

  @Override
  public Caller withMetadata(String key, String value) {
    return calls.withMetadata(key, value);
  }

  @Override
  public Mono<Peer> connect() {
    return Mono.create(
        sink -> {
          PeerWaiter waiter = new PeerWaiter(sink);
          RdmaException refusal = dialer.submit(() -> dialer.dispatch(waiter));
          if (refusal == null) {
            sink.onCancel(() -> dialer.loop.execute(() -> dialer.forget(waiter)));
          } else {
            waiter.onUnavailable(refusal);
          }
        });
  }

  @Override
  public Flux<ConnectionState> states() {
    return dialer.states();
  }

  @Override
  String role() {
    return "client";
  }

  @Override
  void onConnected(Session session) {
    if (dialer.isAttempt(session.connection)) {
      session.control.sendSetup(credentials);
    } else {
      session.close(Errors.closed(role()));
    }
  }

  @Override
  void onConnectFailed(Connection connection, @Nullable RdmaException cause) {
    dialer.onEnded(connection, cause == null ? Errors.closed("transport") : cause);
  }

  @Override
  void onSetup(Session session) {
    dialer.onReady(session);
  }

  @Override
  void onGoAway(Session session) {
    dialer.onGoAway(session);
  }

  @Override
  void onEnded(Session session, RdmaException cause) {
    dialer.onEnded(session.connection, cause);
  }

  @Override
  void startDraining() {
    dialer.loop.execute(dialer::drain);
  }

  @Override
  void stopIntake() {
    dialer.loop.execute(() -> dialer.stop(Errors.closed(role())));
  }

  @Override
  public String toString() {
    return "RdmaClient to " + addresses + ", " + dialer;
  }
}
