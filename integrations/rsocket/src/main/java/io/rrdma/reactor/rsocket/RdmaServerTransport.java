package io.rrdma.reactor.rsocket;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import io.rsocket.transport.ServerTransport;
import java.util.Objects;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** For {@code RSocketServer.bind}, in place of {@code TcpServerTransport}. */
public final class RdmaServerTransport implements ServerTransport<RSocketListener> {
  private final Address address;
  private final RSocketOptions options;

  private RdmaServerTransport(Address address, RSocketOptions options) {
    this.address = address;
    this.options = options;
  }

  /**
   * Makes a transport at an address of any engine, which does not listen yet.
   *
   * @throws RdmaException if the address is malformed
   */
  public static RdmaServerTransport create(String address) {
    return create(address, RSocketOptions.defaults());
  }

  public static RdmaServerTransport create(String address, RSocketOptions options) {
    return new RdmaServerTransport(
        Address.parse(address), Objects.requireNonNull(options, "options"));
  }

  /** Fails with an {@link RdmaException} if the address cannot be bound. */
  @Override
  public Mono<RSocketListener> start(ConnectionAcceptor acceptor) {
    Objects.requireNonNull(acceptor, "acceptor");
    Mono<RSocketListener> bound =
        Mono.create(
            sink -> {
              RSocketListener listener = listen(acceptor);
              // Runs at once if the cancel came first, and never once the listener is emitted.
              sink.onCancel(listener).success(listener);
            });
    return Mono.defer(
        () ->
            Schedulers.isInNonBlockingThread()
                ? bound.subscribeOn(Schedulers.boundedElastic())
                : bound);
  }

  @Override
  public int maxFrameLength() {
    return options.maxFrameLength;
  }

  private RSocketListener listen(ConnectionAcceptor acceptor) {
    Sinks.Empty<Void> closed = Sinks.empty();
    Events events =
        new Events(options, false, frames -> accept(acceptor, frames), closed::tryEmitError);
    return new RSocketListener(options.transport().listen(address.toString(), events), closed);
  }

  /** RSocket fails the set-up of a client that stays silent, and leaves the closing to us. */
  private static void accept(ConnectionAcceptor acceptor, FrameConnection frames) {
    acceptor.apply(frames).subscribe(null, _ -> frames.dispose());
  }
}
