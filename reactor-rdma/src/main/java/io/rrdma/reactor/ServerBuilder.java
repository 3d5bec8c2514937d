package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.reactor.bridge.Handover;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.TransportChoice;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import java.security.Principal;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The routes and settings of an {@link RdmaServer}. {@link Routes} describes the handlers. A value
 * that makes no sense is refused with an {@link IllegalArgumentException} that names the setting.
 */
public final class ServerBuilder {
  final Settings settings = new Settings(EndpointSettings.SERVER_PREFIX, EndpointSettings.SERVER);
  final Routes routes = new Routes();
  final TransportChoice transport = new TransportChoice(settings, true);
  BiPredicate<Address, String> admission = (_, _) -> true;
  @Nullable Function<Peer, Optional<? extends Principal>> identification;
  Consumer<Peer> onPeer = _ -> {};
  CallTerms terms = CallTerms.SUPPORTED;

  ServerBuilder() {}

  public <I, O> ServerBuilder onRequest(
      Route<I, O> route, Function<? super I, ? extends Mono<? extends O>> handler) {
    routes.onRequest(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onRequest(
      Route<I, O> route, BiFunction<? super I, Call, ? extends Mono<? extends O>> handler) {
    routes.onRequest(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onStream(
      Route<I, O> route, Function<? super I, ? extends Publisher<? extends O>> handler) {
    routes.onStream(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onStream(
      Route<I, O> route, BiFunction<? super I, Call, ? extends Publisher<? extends O>> handler) {
    routes.onStream(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onUpload(
      Route<I, O> route, Function<Flux<I>, ? extends Mono<? extends O>> handler) {
    routes.onUpload(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onUpload(
      Route<I, O> route, BiFunction<Flux<I>, Call, ? extends Mono<? extends O>> handler) {
    routes.onUpload(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onDuplex(
      Route<I, O> route, Function<Flux<I>, ? extends Publisher<? extends O>> handler) {
    routes.onDuplex(route, handler);
    return this;
  }

  public <I, O> ServerBuilder onDuplex(
      Route<I, O> route, BiFunction<Flux<I>, Call, ? extends Publisher<? extends O>> handler) {
    routes.onDuplex(route, handler);
    return this;
  }

  public <I> ServerBuilder onSend(Route<I, Void> route, Consumer<? super I> handler) {
    routes.onSend(route, handler);
    return this;
  }

  public <I> ServerBuilder onSend(Route<I, Void> route, BiConsumer<? super I, Call> handler) {
    routes.onSend(route, handler);
    return this;
  }

  /** Adds the handlers that the set has now. */
  public ServerBuilder routes(Routes more) {
    routes.addAll(more);
    return this;
  }

  /** Wraps every handler. The first interceptor is the outermost. */
  public ServerBuilder intercept(ServerInterceptor interceptor) {
    routes.intercept(interceptor);
    return this;
  }

  /**
   * Decides by its address and its credentials whether a client may connect. It runs on a loop's
   * thread, before any call, and an exception from it rejects the client.
   */
  public ServerBuilder admit(BiPredicate<Address, String> admission) {
    this.admission = Objects.requireNonNull(admission, "admission");
    return this;
  }

  /**
   * Decides whether a client may connect, and who it is. The result becomes its {@link
   * Peer#identity()}, and an empty one rejects it. It runs as the other hook does, and after that
   * one if there are both.
   */
  public ServerBuilder admit(Function<Peer, Optional<? extends Principal>> admission) {
    identification = Objects.requireNonNull(admission, "admission");
    return this;
  }

  /** Is given each client that was admitted, on its loop's thread, before that client's calls. */
  public ServerBuilder onPeer(Consumer<Peer> listener) {
    onPeer = Objects.requireNonNull(listener, "listener");
    return this;
  }

  /** The most clients. The default is 500. */
  public ServerBuilder maxConnections(int count) {
    return set(EndpointSettings.MAX_CONNECTIONS, count);
  }

  /**
   * The most clients from one IP address or shm port. The default, 0, lets one host have nine
   * tenths of {@link #maxConnections}.
   */
  public ServerBuilder maxConnectionsPerHost(int count) {
    return set(EndpointSettings.MAX_CONNECTIONS_PER_HOST, count);
  }

  /**
   * The most calls that are served at once. The default is 65536, or on a small heap one for each 8
   * KiB.
   */
  public ServerBuilder maxOpenCalls(int count) {
    return set(EndpointSettings.MAX_OPEN_CALLS, count);
  }

  /** The most calls that one client may have open. The default is 4096. */
  public ServerBuilder maxOpenCallsPerPeer(int count) {
    return set(EndpointSettings.MAX_OPEN_CALLS_PER_PEER, count);
  }

  /**
   * The heap for replies that clients have not taken, and as much again for the requests of open
   * calls. The default is a quarter of the heap.
   */
  public ServerBuilder maxBufferedBytes(long bytes) {
    return set(EndpointSettings.MAX_BUFFERED_BYTES, bytes);
  }

  /** The same for one client, besides one large message. The default is a sixteenth of the heap. */
  public ServerBuilder maxBufferedBytesPerPeer(long bytes) {
    return set(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, bytes);
  }

  /**
   * How long a call without a deadline waits for a place among the client's open calls, if none
   * comes free. The default is 30 seconds. With 0 no call waits.
   */
  public ServerBuilder queueWait(Duration wait) {
    return set(EndpointSettings.QUEUE_WAIT, wait);
  }

  /** How long a client may take to introduce itself. The default is 10 seconds. */
  public ServerBuilder setupTimeout(Duration timeout) {
    return set(EndpointSettings.SETUP_TIMEOUT, timeout);
  }

  /** How long a drain waits for open calls. The default is 30 seconds. */
  public ServerBuilder drainTimeout(Duration timeout) {
    return set(EndpointSettings.DRAIN_TIMEOUT, timeout);
  }

  /**
   * Secures the server's connections. The default is its transport's TLS, which by default is none.
   * The properties whose names start with {@code tls}, such as {@code rrdma.server.tlsCa}, apply on
   * top.
   */
  public ServerBuilder tls(Tls tls) {
    transport.secure(tls);
    return this;
  }

  /**
   * Runs on this transport, and leaves it open. By default the server has one of its own, on a loop
   * that it may share with the JVM's other servers and clients. Build it with {@link
   * RdmaFlux#transportBuilder}, so that {@code block()} on a loop throws.
   */
  public ServerBuilder transport(Transport shared) {
    transport.share(shared);
    return this;
  }

  /**
   * Takes each key that is {@code rrdma.server.} and the name of a setting above, and for the
   * server's own transport each key under {@code rrdma.transport.}. With any of those it has loops
   * of its own. Other keys are ignored.
   */
  public ServerBuilder properties(Properties properties) {
    settings.load(properties);
    transport.load(properties);
    return this;
  }

  /** On subscription, starts a server, or fails with an {@link io.rrdma.verbs.RdmaException}. */
  public Mono<RdmaServer> bind(String address) {
    Objects.requireNonNull(address, "address");
    return Handover.ofBlocking(() -> Wiring.bind(this, address), RdmaServer::close);
  }

  private <T> ServerBuilder set(Setting<T> setting, T value) {
    settings.set(setting, value);
    return this;
  }
}
