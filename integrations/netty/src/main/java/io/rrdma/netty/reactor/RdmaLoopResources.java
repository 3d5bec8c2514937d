package io.rrdma.netty.reactor;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.netty.RdmaServerSocketChannel;
import io.rrdma.netty.RdmaSocketChannel;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.resources.LoopResources;
import reactor.netty.transport.NameResolverProvider;

/**
 * Event loops for {@code runOn} of Reactor Netty's servers and clients. A host and a port are then
 * a bare address, and a server also binds an {@link RdmaAddress}. A client that connects on one of
 * these loops stays there. The threads are daemons on which Reactor refuses to block. Any thread
 * may call.
 */
@SuppressWarnings("exports") // Reactor Netty is optional, so the module does not pass it on.
public final class RdmaLoopResources implements LoopResources, AutoCloseable {
  private static final StackWalker CALLERS =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private final EventLoopGroup group;
  private final EventLoopGroup colocated;
  private final String engine;

  private RdmaLoopResources(EventLoopGroup group, EventLoopGroup colocated, String engine) {
    this.group = group;
    this.colocated = colocated;
    this.engine = engine;
  }

  /** Starts a loop for each core, with the system properties {@code rrdma.transport.*}. */
  public static RdmaLoopResources create() {
    return create(
        Runtime.getRuntime().availableProcessors(),
        builder -> builder.properties(System.getProperties()));
  }

  /** Starts so many loops, and gives each one's transport these settings. */
  public static RdmaLoopResources create(int loops, Consumer<TransportBuilder> settings) {
    if (loops < 1) {
      throw new IllegalArgumentException("There must be at least one loop, not " + loops);
    }
    EventLoopGroup group =
        new MultiThreadIoEventLoopGroup(
            loops, new NonBlockingThreads(), RdmaIoHandler.newFactory(settings));
    return new RdmaLoopResources(group, LoopResources.colocate(group), "auto");
  }

  /**
   * For a client's {@code resolver}: sends it to this address whatever its URL says. That is how a
   * client reaches {@code shm://name}.
   */
  public static AddressResolverGroup<?> resolverTo(RdmaAddress address) {
    return new FixedResolvers(Objects.requireNonNull(address, "address"));
  }

  /**
   * The same loops, where a host and a port get only this engine: {@code shm}, {@code iwarp} or
   * {@code rdma}. With {@code auto} they are a bare address.
   */
  public RdmaLoopResources withEngine(String name) {
    return new RdmaLoopResources(group, colocated, Objects.requireNonNull(name, "name"));
  }

  /**
   * The transport of each loop, for its counters or for {@code ClientBuilder.onLoopsOf}. Do not
   * close them.
   */
  public List<Transport> transports() {
    List<Transport> all = new ArrayList<>();
    for (EventExecutor loop : group) {
      all.add(RdmaIoHandler.transportOf((EventLoop) loop));
    }
    return List.copyOf(all);
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return group;
  }

  @Override
  public EventLoopGroup onClient(boolean useNative) {
    return colocated;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup loops) {
    if (type == SocketChannel.class) {
      return type.cast(isForDns() ? new NioSocketChannel() : new RdmaSocketChannel(engine));
    } else if (type == ServerSocketChannel.class) {
      return type.cast(new RdmaServerSocketChannel(engine));
    } else if (type == DatagramChannel.class) {
      return type.cast(new NioDatagramChannel());
    }
    throw unsupported(type);
  }

  @Override
  public <C extends Channel> Class<? extends C> onChannelClass(
      Class<C> type, EventLoopGroup loops) {
    if (type == SocketChannel.class) {
      return RdmaSocketChannel.class.asSubclass(type);
    } else if (type == ServerSocketChannel.class) {
      return RdmaServerSocketChannel.class.asSubclass(type);
    } else if (type == DatagramChannel.class) {
      return NioDatagramChannel.class.asSubclass(type);
    }
    throw unsupported(type);
  }

  @Override
  public boolean daemon() {
    return true;
  }

  @Override
  public boolean isDisposed() {
    return group.isShuttingDown();
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return Mono.create(
        sink ->
            group
                .shutdownGracefully(quietPeriod.toNanos(), timeout.toNanos(), TimeUnit.NANOSECONDS)
                .addListener(_ -> sink.success()));
  }

  /**
   * Closes every channel and ends the loops, with no quiet period. It waits for that, unless the
   * caller is a non-blocking thread.
   */
  @Override
  public void close() {
    Future<?> ended = group.shutdownGracefully(0, DEFAULT_SHUTDOWN_TIMEOUT, TimeUnit.SECONDS);
    if (!Schedulers.isInNonBlockingThread()) {
      ended.awaitUninterruptibly();
    }
  }

  /** Reactor Netty keeps a connection pool and a resolver for each value. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RdmaLoopResources that
        && group.equals(that.group)
        && engine.equals(that.engine);
  }

  @Override
  public int hashCode() {
    return Objects.hash(group, engine);
  }

  /**
   * The DNS resolver asks again by TCP if an answer is too long for a datagram. It passes the same
   * arguments as a client does, so only the caller tells the two apart.
   */
  private static boolean isForDns() {
    return CALLERS.walk(
        frames ->
            frames.limit(8).anyMatch(at -> at.getDeclaringClass() == NameResolverProvider.class));
  }

  private static IllegalArgumentException unsupported(Class<?> type) {
    return new IllegalArgumentException(
        "RDMA's event loops have no " + type.getSimpleName() + ": use Reactor Netty's own for it");
  }
}
