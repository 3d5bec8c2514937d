package io.rrdma.reactor.rsocket;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.verbs.RdmaException;
import io.rsocket.DuplexConnection;
import io.rsocket.transport.ClientTransport;
import java.net.ConnectException;
import java.util.Objects;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** For {@code RSocketConnector.connect}, in place of {@code TcpClientTransport}. */
public final class RdmaClientTransport implements ClientTransport {
  private final Address address;
  private final RSocketOptions options;

  private RdmaClientTransport(Address address, RSocketOptions options) {
    this.address = address;
    this.options = options;
  }

  /**
   * Makes a transport to an address of any engine, which does not connect yet.
   *
   * @throws RdmaException if the address is malformed
   */
  public static RdmaClientTransport create(String address) {
    return create(address, RSocketOptions.defaults());
  }

  public static RdmaClientTransport create(String address, RSocketOptions options) {
    return new RdmaClientTransport(
        Address.parse(address), Objects.requireNonNull(options, "options"));
  }

  /** Fails as TCP does, with a {@link ConnectException}. Its cause is an {@link RdmaException}. */
  @Override
  public Mono<DuplexConnection> connect() {
    return Mono.<DuplexConnection>create(this::connect)
        .doOnDiscard(FrameConnection.class, FrameConnection::dispose);
  }

  @Override
  public int maxFrameLength() {
    return options.maxFrameLength;
  }

  private void connect(MonoSink<DuplexConnection> sink) {
    Connection connection =
        options
            .transport()
            .connect(
                address.toString(),
                new Events(options, true, sink::success, cause -> sink.error(refusal(cause))));
    sink.onCancel(connection::close);
  }

  private static Throwable refusal(RdmaException cause) {
    return new ConnectException(cause.getMessage()).initCause(cause);
  }
}
