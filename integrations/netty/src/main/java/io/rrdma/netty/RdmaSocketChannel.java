package io.rrdma.netty;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.util.concurrent.Future;
import io.rrdma.cm.Address;
import io.rrdma.netty.stream.SocketFailures;
import io.rrdma.netty.stream.StreamSetUp;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.ConnectionRequest;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream to an {@link RdmaServerSocketChannel}, on any engine. It connects to an {@link
 * RdmaAddress}, or to an {@link InetSocketAddress} as to a bare {@code host:port}.
 *
 * <p>It needs an event loop of {@link RdmaIoHandler}, and once it connects cannot move to another.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "exports"})
public final class RdmaSocketChannel extends StreamChannel {
  /** An accepted channel's request, until the channel's loop is known. */
  private @Nullable ConnectionRequest request;

  private @Nullable ChannelTarget destination;
  private @Nullable InetSocketAddress bound;

  /** A client's connect, or an accepted channel's registration, until the peer has answered. */
  private @Nullable ChannelPromise opening;

  private @Nullable Future<?> deadline;
  private int ownPort;
  private volatile String engine = "";

  /** Makes a client's channel. */
  public RdmaSocketChannel() {
    super(null);
  }

  /** Makes a client's channel with this {@link RdmaChannelOption#ENGINE}. */
  public RdmaSocketChannel(String engine) {
    super(null);
    config.setOption(RdmaChannelOption.ENGINE, engine);
  }

  RdmaSocketChannel(ServerSocketChannel parent, ConnectionRequest request) {
    super(parent);
    this.request = request;
    engine = request.remoteAddress().scheme();
    if (engine.equals(ChannelTarget.SHM)) {
      InetSocketAddress server = parent.localAddress();
      ownPort = ShmPorts.take();
      local = ChannelTarget.onThisHost(server, server.getPort());
      remote = ChannelTarget.onThisHost(server, ownPort);
    } else {
      local = ChannelTarget.socketOf(request.localAddress());
      remote = ChannelTarget.socketOf(request.remoteAddress());
    }
  }

  /** The engine that carries the channel, such as {@code shm}. It is empty until that is known. */
  public String engine() {
    return engine;
  }

  @Override
  protected void doBind(SocketAddress localAddress) throws BindException {
    if (!(localAddress instanceof InetSocketAddress asked) || asked.isUnresolved()) {
      throw new UnsupportedAddressTypeException();
    } else if (asked.getPort() != 0) {
      throw new BindException("A client's port cannot be chosen: bind to port 0, not " + asked);
    }
    bound = asked;
    local = asked;
  }

  @Override
  void onRegistering(ChannelPromise promise) {
    ConnectionRequest waiting = request;
    if (waiting == null) {
      promise.setSuccess();
      return;
    }
    request = null;
    Transport transport = settle().transport;
    int serverPort = Objects.requireNonNull(local).getPort();
    open(promise, handler -> transport.accept(waiting, handler), true, serverPort);
  }

  @Override
  void onConnect(
      SocketAddress remoteAddress, @Nullable SocketAddress localAddress, ChannelPromise promise) {
    if (connected || opening != null) {
      promise.tryFailure(
          connected ? new AlreadyConnectedException() : new ConnectionPendingException());
      return;
    }
    ChannelTarget target;
    try {
      if (localAddress != null) {
        doBind(localAddress);
      }
      target = ChannelTarget.of(remoteAddress, config.engine);
    } catch (IOException | RuntimeException e) {
      promise.tryFailure(e instanceof RdmaException bad ? SocketFailures.ofConnect(bad) : e);
      closeNow();
      return;
    }
    destination = target;
    Transport transport = settle().transport;
    promise.addListener(
        outcome -> {
          if (outcome.isCancelled()) {
            closeNow();
          }
        });
    open(promise, handler -> transport.connect(target.address().toString(), handler), false, 0);
  }

  @Override
  void onOpen(Connection connection, int clientPort, int serverPort) {
    engine = connection.engine();
    ChannelTarget target = destination;
    IOException refusal = target == null ? null : adopt(target, connection, clientPort, serverPort);
    ChannelPromise promise = refusal == null ? takeOpening() : null;
    if (refusal != null) {
      giveUp(refusal);
    } else if (promise != null) {
      connected = true;
      // A registration that succeeds tells the pipeline itself.
      if (!promise.trySuccess()) {
        connected = false;
        closeNow();
      } else if (target != null) {
        pipeline().fireChannelActive();
      }
    }
  }

  @Override
  void onNotOpened(RdmaException cause) {
    if (destination != null || cause.reason() == Reason.PROTOCOL_VIOLATION) {
      giveUp(SocketFailures.ofConnect(cause));
    } else {
      closeNow();
    }
  }

  /** A child that ends at once is nothing to warn of, as a failed registration would. */
  @Override
  void beforeEarlyClose() {
    ChannelPromise registration = destination == null ? takeOpening() : null;
    if (registration != null) {
      registration.trySuccess();
    }
  }

  @Override
  void onClosing() {
    super.onClosing();
    ShmPorts.release(ownPort);
    if (request != null) {
      request.reject(new RdmaException(Reason.REJECTED, "The server has closed the channel"));
    }
    ChannelPromise promise = takeOpening();
    if (promise != null) {
      promise.tryFailure(new ClosedChannelException());
    }
  }

  private void open(
      ChannelPromise promise,
      Function<ConnectionHandler, Connection> connector,
      boolean accepted,
      int serverPort) {
    opening = promise;
    int timeoutMs = config.getConnectTimeoutMillis();
    if (timeoutMs > 0) {
      deadline = eventLoop().schedule(() -> onTimeout(timeoutMs), timeoutMs, MILLISECONDS);
    }
    openStream(
        new StreamSetUp(
            connector, accepted, config.windowBytes, config.silence, ownPort, serverPort));
  }

  /** Takes a client's addresses from its connection. Returns null, or why that will not do. */
  private @Nullable IOException adopt(
      ChannelTarget target, Connection connection, int clientPort, int serverPort) {
    if (!target.allows(engine)) {
      return SocketFailures.ofConnect(target.refusal(connection.engineReason()));
    }
    Address own = connection.localAddress();
    InetSocketAddress peer = target.reachedAt(connection.remoteAddress(), serverPort);
    boolean onShm = engine.equals(ChannelTarget.SHM);
    InetSocketAddress source =
        onShm || own == null
            ? ChannelTarget.onThisHost(peer, clientPort)
            : ChannelTarget.socketOf(own);
    if (!onShm
        && bound != null
        && !bound.getAddress().isAnyLocalAddress()
        && !bound.getAddress().equals(source.getAddress())) {
      return new BindException(
          "The connection comes from %s, not %s: set the transport's sourceAddress"
              .formatted(source, bound));
    }
    local = source;
    remote = peer;
    return null;
  }

  private void onTimeout(int timeoutMs) {
    Object peer = destination == null ? remote : destination.address();
    giveUp(new ConnectTimeoutException("connection timed out after " + timeoutMs + " ms: " + peer));
  }

  private void giveUp(IOException cause) {
    ChannelPromise promise = takeOpening();
    if (promise == null) {
      fail(cause);
    } else {
      promise.tryFailure(cause);
      closeNow();
    }
  }

  private @Nullable ChannelPromise takeOpening() {
    ChannelPromise promise = opening;
    opening = null;
    if (deadline != null) {
      deadline.cancel(false);
      deadline = null;
    }
    return promise;
  }
}
