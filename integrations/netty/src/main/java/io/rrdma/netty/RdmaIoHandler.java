package io.rrdma.netty;

import io.netty.channel.EventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.rrdma.netty.stream.StreamLoop;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import java.lang.System.Logger;
import java.nio.channels.ClosedChannelException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Gives an event loop a transport of its own, which the loop's thread polls.
 *
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
 * }
 */
public final class RdmaIoHandler implements IoHandler {
  /** A socket server has no limit but the descriptors, so this one is out of most servers' way. */
  private static final int MAX_CONNECTIONS = 65_536;

  private static final int PLANNED_CONNECTIONS = 512;

  private static final long PAUSE_AFTER_FAILURE_NS = 10_000_000;
  private static final Logger LOG = System.getLogger(RdmaIoHandler.class.getName());
  private static final Map<Executor, Transport> TRANSPORTS = new ConcurrentHashMap<>();

  private final ThreadAwareExecutor executor;
  private final Transport transport;
  private final StreamLoop streams;
  private final Set<Membership> members = new LinkedHashSet<>();
  private final NioHandles sockets = new NioHandles();

  private RdmaIoHandler(ThreadAwareExecutor executor, Consumer<TransportBuilder> settings) {
    this.executor = executor;
    TransportBuilder builder =
        Transport.builder().maxConnections(MAX_CONNECTIONS).plannedConnections(PLANNED_CONNECTIONS);
    settings.accept(builder);
    transport = builder.threading(Threading.CALLER).loops(1).build();
    streams = new StreamLoop(transport);
    TRANSPORTS.put(executor, transport);
  }

  /** Makes handlers with the default settings. */
  public static IoHandlerFactory newFactory() {
    return newFactory(_ -> {});
  }

  /**
   * Makes handlers whose transports have these settings, apart from {@code threading} and {@code
   * loops}. Each limit is one loop's. Unless they are set, {@code maxConnections} is 65,536 and
   * {@code plannedConnections} 512.
   */
  public static IoHandlerFactory newFactory(Consumer<TransportBuilder> settings) {
    Objects.requireNonNull(settings, "settings");
    return executor -> new RdmaIoHandler(executor, settings);
  }

  /**
   * The transport that an event loop polls, for other connections on that thread. The loop closes
   * it as it ends, so do not poll or close it. Any thread may call.
   *
   * @throws IllegalArgumentException if the loop has another kind of handler, or has ended
   */
  public static Transport transportOf(EventLoop loop) {
    Transport found = TRANSPORTS.get(loop);
    if (found == null) {
      throw new IllegalArgumentException(
          "This event loop has ended, or its group was not made with RdmaIoHandler.newFactory()");
    }
    if (!loop.inEventLoop()) {
      loop.execute(() -> {}); // Its thread starts with its first task.
    }
    return found;
  }

  @Override
  public void initialize() {
    transport.poll(); // The first thread that polls becomes the transport's.
  }

  @Override
  public int run(IoHandlerContext context) {
    Thread.interrupted(); // A selector does not sleep while the flag is set.
    try {
      return streams.turn(context.canBlock() ? context.delayNanos(System.nanoTime()) : 0);
    } catch (RuntimeException | Error e) {
      if (streams.loop.isClosed()) {
        throw e;
      }
      LOG.log(Logger.Level.WARNING, "An event loop's turn failed", e);
      LockSupport.parkNanos(PAUSE_AFTER_FAILURE_NS);
      return 0;
    }
  }

  @Override
  public void wakeup() {
    if (executor.isExecutorThread(Thread.currentThread())) {
      streams.stayAwake();
    } else {
      transport.wakeup();
    }
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return handleType == ChannelHandle.class || NioIoHandle.class.isAssignableFrom(handleType);
  }

  @Override
  public IoRegistration register(IoHandle handle) throws ClosedChannelException {
    if (handle instanceof NioIoHandle socket) {
      return sockets.register(socket, streams.loop);
    }
    if (!isCompatible(handle.getClass())) {
      throw new IllegalArgumentException("An RdmaIoHandler cannot serve a " + handle.getClass());
    }
    Membership member = new Membership(handle);
    members.add(member);
    return member;
  }

  /** The channels close behind the tasks that wait, so that writes made before are delivered. */
  @Override
  public void prepareToDestroy() {
    try {
      if (!members.isEmpty() || !sockets.isEmpty()) {
        executor.execute(this::closeChannels);
      }
    } catch (RejectedExecutionException e) {
      closeChannels();
    }
  }

  @Override
  public void destroy() {
    TRANSPORTS.remove(executor);
    closeChannels();
    streams.finish();
  }

  private void closeChannels() {
    sockets.closeAll();
    for (Membership member : List.copyOf(members)) {
      member.cancel();
      try {
        member.handle.close();
      } catch (Exception e) {
        LOG.log(Logger.Level.WARNING, "Closing a channel failed", e);
      }
    }
  }

  /** For the loop's thread. */
  private final class Membership implements IoRegistration {
    private final IoHandle handle;

    Membership(IoHandle handle) {
      this.handle = handle;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T> T attachment() {
      return (T) streams;
    }

    @Override
    public long submit(IoOps ops) {
      throw new UnsupportedOperationException("A channel calls its connection itself");
    }

    @Override
    public boolean isValid() {
      return members.contains(this);
    }

    @Override
    public boolean cancel() {
      return members.remove(this);
    }
  }
}
