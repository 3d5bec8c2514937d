package io.rrdma.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.PromiseCombiner;
import io.rrdma.netty.stream.ByteStream;
import io.rrdma.netty.stream.PipelineReads;
import io.rrdma.netty.stream.PipelineWrites;
import io.rrdma.netty.stream.ReadDemand;
import io.rrdma.netty.stream.SocketFailures;
import io.rrdma.netty.stream.StreamOwner;
import io.rrdma.netty.stream.StreamSetUp;
import io.rrdma.transport.Connection;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** What a socket channel does once it is connected: it reads, writes and ends each direction. */
@SuppressWarnings("FutureReturnValueIgnored") // Those are the promises that were passed in.
abstract class StreamChannel extends PolledChannel implements SocketChannel {
  final SocketSettings config = new SocketSettings(this);
  volatile @Nullable InetSocketAddress local;
  volatile @Nullable InetSocketAddress remote;
  volatile boolean connected;
  private final ReadDemand demand = new ReadDemand(config);
  private @Nullable Flows flows;
  private volatile boolean inputShutdown;
  private volatile boolean outputShutdown;

  StreamChannel(@Nullable ServerSocketChannel parent) {
    super(parent);
  }

  @Override
  public final SocketChannelConfig config() {
    return config;
  }

  @Override
  public final @Nullable ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public final @Nullable InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public final @Nullable InetSocketAddress remoteAddress() {
    return remote;
  }

  @Override
  public final boolean isActive() {
    return connected && isOpen();
  }

  @Override
  public final boolean isInputShutdown() {
    return inputShutdown || !isActive();
  }

  @Override
  public final boolean isOutputShutdown() {
    return outputShutdown || !isActive();
  }

  @Override
  public final boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public final ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public final ChannelFuture shutdownInput(ChannelPromise promise) {
    return whileActive(promise, active -> active.shutdownInput(promise));
  }

  @Override
  public final ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public final ChannelFuture shutdownOutput(ChannelPromise promise) {
    return whileActive(
        promise,
        active -> {
          if (promise.setUncancellable()) {
            active.writeLast();
            ((StreamUnsafe) unsafe()).shutdownOutput(promise);
          }
        });
  }

  @Override
  public final ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public final ChannelFuture shutdown(ChannelPromise promise) {
    return whileActive(
        promise,
        _ -> {
          PromiseCombiner both = new PromiseCombiner(eventLoop());
          both.addAll(shutdownOutput(), shutdownInput());
          both.finish(promise);
        });
  }

  @Override
  protected final @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected final @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected final AbstractUnsafe newUnsafe() {
    return new StreamUnsafe();
  }

  @Override
  protected final Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: %s (expected: ByteBuf, FileRegion)"
            .formatted(message.getClass().getSimpleName()));
  }

  @Override
  protected final void doBeginRead() {
    demand.onRead();
    if (flows != null && flows.reads.hasBacklog()) {
      flows.reads.lookLater();
    }
  }

  @Override
  protected final void doWrite(ChannelOutboundBuffer out) throws IOException {
    if (flows != null) {
      flows.writes.write(out, config.getWriteSpinCount(), flows.endTold);
    }
  }

  @Override
  protected final void doShutdownOutput() {
    outputShutdown = true;
    if (flows != null) {
      flows.stream.shutDownOutput();
    }
  }

  @Override
  protected final void doDeregister() {
    super.doDeregister();
    demand.clear();
  }

  @Override
  void onClosing() {
    if (flows != null) {
      flows.reads.discard(false);
      if (config.getSoLinger() == 0) {
        flows.stream.reset();
      } else {
        flows.stream.close();
      }
    }
  }

  abstract void onConnect(
      SocketAddress remoteAddress, @Nullable SocketAddress localAddress, ChannelPromise promise);

  /** As {@link StreamOwner#onOpen}. While the server does not accept yet, the ports are 0. */
  abstract void onOpen(Connection connection, int clientPort, int serverPort);

  abstract void onNotOpened(RdmaException cause);

  /** It is about to close, and its stream has not opened. */
  abstract void beforeEarlyClose();

  final void openStream(StreamSetUp setUp) {
    flows = new Flows(setUp);
    flows.stream.open();
  }

  /** Tells the pipeline, and closes. */
  final void fail(Throwable cause) {
    pipeline().fireExceptionCaught(cause);
    flushNow(); // The writes that wait fail with the cause.
    closeNow();
  }

  final void closeNow() {
    unsafe().close(unsafe().voidPromise());
  }

  private void flushNow() {
    ((StreamUnsafe) unsafe()).flushNow();
  }

  private ChannelFuture whileActive(ChannelPromise promise, Consumer<Flows> action) {
    if (!eventLoop().inEventLoop()) {
      eventLoop().execute(() -> whileActive(promise, action));
    } else if (isActive() && flows != null) {
      action.accept(flows);
    } else {
      promise.tryFailure(isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
    }
    return promise;
  }

  private final class StreamUnsafe extends AbstractUnsafe {
    @Override
    public void connect(
        SocketAddress remoteAddress, @Nullable SocketAddress localAddress, ChannelPromise promise) {
      if (!promise.isDone() && ensureOpen(promise)) {
        onConnect(remoteAddress, localAddress, promise);
      }
    }

    @Override
    public void close(ChannelPromise promise) {
      if (flows != null && isOpen() && promise.setUncancellable()) {
        if (!connected) {
          beforeEarlyClose();
        } else if (config.getSoLinger() != 0) {
          flows.writeLast();
        }
      }
      super.close(promise);
    }

    void flushNow() {
      flush0();
    }
  }

  /** The stream, and the two directions between it and the pipeline. */
  private final class Flows implements StreamOwner {
    final ByteStream stream;
    final PipelineReads reads;
    final PipelineWrites writes;
    boolean endTold;
    private boolean ended;
    private @Nullable RdmaException loss;

    Flows(StreamSetUp setUp) {
      StreamChannel channel = StreamChannel.this;
      stream = new ByteStream(settle(), config, setUp, this);
      reads = new PipelineReads(channel, stream, demand, this::afterTurn, channel::fail);
      writes = new PipelineWrites(stream, channel::flushNow);
    }

    @Override
    public void onQueued(Connection attempt) {
      StreamChannel.this.onOpen(attempt, 0, 0);
    }

    @Override
    public void onOpen(Connection connection, int clientPort, int serverPort) {
      StreamChannel.this.onOpen(connection, clientPort, serverPort);
    }

    @Override
    public void onBytes(DirectBuffer buffer, int offset, int length) {
      reads.onBytes(buffer, offset, length);
    }

    @Override
    public void onEnd() {
      ended = true;
      reads.lookLater();
    }

    @Override
    public void onRoom() {
      if (ended) {
        reads.lookLater(); // A write may now fail and close the channel, so the reads come first.
      } else {
        flushNow();
      }
    }

    @Override
    public void onLost(RdmaException cause) {
      if (connected) {
        loss = cause;
        reads.lookLater();
      } else {
        onNotOpened(cause);
      }
    }

    void writeLast() {
      ChannelOutboundBuffer out = unsafe().outboundBuffer();
      if (out != null) {
        writes.writeLast(out);
      }
    }

    void shutdownInput(ChannelPromise promise) {
      inputShutdown = true;
      reads.discard(true);
      reads.lookLater();
      promise.trySuccess();
    }

    /** The end of the input, and a loss, come behind the bytes. Nothing more is read for now. */
    private void afterTurn() {
      boolean drained = !reads.hasBacklog();
      if (drained && isActive() && !endTold && (ended || inputShutdown)) {
        tellEnd();
      }
      RdmaException cause = loss;
      if (cause == null ? ended : !config.isAutoClose()) {
        flushNow();
      }
      // A write that waits cannot wait for the reads too, and its failure closes the channel.
      if (cause != null && isActive() && (drained || hasFlushedWrites())) {
        fail(SocketFailures.ofLoss(cause));
      }
    }

    private boolean hasFlushedWrites() {
      ChannelOutboundBuffer out = unsafe().outboundBuffer();
      return out != null && !out.isEmpty();
    }

    private void tellEnd() {
      boolean byPeer = !inputShutdown;
      if (!config.isAllowHalfClosure()) {
        if (ended) {
          closeNow();
        }
        return;
      }
      endTold = true;
      inputShutdown = true;
      if (byPeer) {
        pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      }
      if (isOpen()) {
        pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
      }
    }
  }
}
