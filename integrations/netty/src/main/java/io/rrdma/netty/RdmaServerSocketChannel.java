package io.rrdma.netty;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.rrdma.netty.stream.Duty;
import io.rrdma.netty.stream.ReadDemand;
import io.rrdma.netty.stream.SocketFailures;
import io.rrdma.netty.stream.StreamLoop;
import io.rrdma.transport.ConnectionRequest;
import io.rrdma.transport.Listener;
import io.rrdma.transport.RequestHandler;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s. It binds an {@link RdmaAddress}, or an {@link
 * InetSocketAddress} as a bare {@code host:port}, on every engine that can have it.
 *
 * <p>It and its children need event loops of {@link RdmaIoHandler}. A child's connection is made on
 * the loop that the child is registered with.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "exports"})
public final class RdmaServerSocketChannel extends PolledChannel implements ServerSocketChannel {
  /**
   * How long a request waits for a read. Then its client is told to count on one, and ask again.
   */
  private static final long HOLD_NS = MILLISECONDS.toNanos(200);

  private final ServerSocketSettings config = new ServerSocketSettings(this);
  private final ReadDemand demand = new ReadDemand(config);
  private @Nullable Admitter admitter;
  private @Nullable Listener listener;
  private int ownPort;
  private volatile @Nullable InetSocketAddress local;

  /** Makes a channel that is not yet bound. */
  public RdmaServerSocketChannel() {
    super(null);
  }

  /** Makes one with this {@link RdmaChannelOption#ENGINE}. */
  public RdmaServerSocketChannel(String engine) {
    super(null);
    config.setOption(RdmaChannelOption.ENGINE, engine);
  }

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public boolean isActive() {
    return local != null && isOpen();
  }

  /** A client may connect to this very object, whichever engine it is on. */
  @Override
  public @Nullable InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  public ChannelFuture bind(SocketAddress address) {
    return bind(address, newPromise());
  }

  /** A host's name is looked up on another thread. */
  @Override
  public ChannelFuture bind(SocketAddress address, ChannelPromise promise) {
    if (!ChannelTarget.needsLookUp(address)) {
      return pipeline().bind(address, promise);
    }
    Thread.startVirtualThread(
        () -> {
          try {
            pipeline().bind(ChannelTarget.lookUp(address), promise);
          } catch (IOException | RuntimeException e) {
            promise.tryFailure(e);
          }
        });
    return promise;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return null;
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    if (listener != null) {
      throw new AlreadyBoundException();
    }
    try {
      ChannelTarget place = ChannelTarget.of(address, config.engine);
      StreamLoop home = settle();
      admitter = new Admitter(home, place);
      listener = home.transport.listenForRequests(place.address().toString(), admitter);
      ownPort = place.address().scheme().equals(ChannelTarget.SHM) ? ShmPorts.take() : 0;
      local = place.boundAt(listener.address(), ownPort);
    } catch (RdmaException e) {
      throw SocketFailures.ofBind(e);
    }
  }

  @Override
  protected void doBeginRead() {
    demand.onRead();
    if (admitter != null && !admitter.waiting.isEmpty()) {
      admitter.home.later(admitter.duty);
    }
  }

  @Override
  protected void doDeregister() {
    super.doDeregister();
    demand.clear();
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer out) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new AbstractUnsafe() {
      @Override
      public void connect(SocketAddress remote, SocketAddress own, ChannelPromise promise) {
        safeSetFailure(promise, new UnsupportedOperationException());
      }
    };
  }

  @Override
  void onRegistering(ChannelPromise promise) {
    promise.setSuccess();
  }

  @Override
  void onClosing() {
    ShmPorts.release(ownPort);
    if (admitter != null) {
      admitter.rejectAll(new RdmaException(Reason.REJECTED, "The server is closing"));
    }
    if (listener != null) {
      listener.close();
    }
  }

  /** Hands each request to the pipeline as a channel, when that reads. */
  private final class Admitter implements RequestHandler {
    final StreamLoop home;
    final Queue<ConnectionRequest> waiting = new ArrayDeque<>();
    final Duty duty = new Duty(this::admit);
    private final ChannelTarget place;
    private final LoopTimer patience;

    Admitter(StreamLoop home, ChannelTarget place) {
      this.home = home;
      this.place = place;
      patience = home.loop.timer(() -> rejectAll(notYet()));
    }

    @Override
    public void onRequest(ConnectionRequest request) {
      if (!place.allows(request.remoteAddress().scheme())) {
        request.reject(place.refusal("the server's channel has that ENGINE"));
      } else if (!demand.exists() && waiting.size() >= config.getBacklog()) {
        request.reject(notYet());
      } else {
        waiting.add(request);
        home.later(duty);
      }
    }

    @Override
    public void onListenerFailed(Listener failed, RdmaException cause) {
      pipeline().fireExceptionCaught(SocketFailures.ofBind(cause));
      unsafe().close(unsafe().voidPromise());
    }

    void rejectAll(RdmaException cause) {
      patience.cancel();
      for (ConnectionRequest request; (request = waiting.poll()) != null; ) {
        request.reject(cause);
      }
    }

    private void admit() {
      boolean read = false;
      for (; !waiting.isEmpty() && demand.exists(); read = true) {
        demand.onServed();
        var child = new RdmaSocketChannel(RdmaServerSocketChannel.this, waiting.remove());
        child.config.windowBytes = config.windowBytes;
        pipeline().fireChannelRead(child);
      }
      if (read) {
        pipeline().fireChannelReadComplete();
      }
      if (waiting.isEmpty()) {
        patience.cancel();
      } else if (!patience.isSet()) {
        patience.set(HOLD_NS);
      }
    }

    private static RdmaException notYet() {
      return new RdmaException(Reason.QUEUE_FULL, "The server does not accept now: try again");
    }
  }
}
