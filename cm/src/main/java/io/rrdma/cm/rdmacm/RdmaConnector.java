package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One event channel, and the devices that its connections turn out to use. */
final class RdmaConnector implements Connector, RdmaListener.Taker {
  private final Driver driver;

  private final PathFinder paths;

  /** Those whose ids are not yet freed. */
  private final Set<KernelEndpoint> endpoints = new HashSet<>();

  private volatile @Nullable EventChannel channel;
  private volatile boolean closed;

  RdmaConnector(Driver driver) {
    this.driver = driver;
    paths = new PathFinder(this::channel);
  }

  @Override
  public Binding listen(Location location, Traffic traffic, Consumer<Request> requests) {
    return new RdmaListener(channel(), socket(location), traffic, this, requests).first;
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    return ((RdmaListener.Portion) other).join(this, requests);
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, Traffic traffic, Endpoint.Events events) {
    KernelEndpoint endpoint = newEndpoint(socket(location));
    endpoint.observe(events);
    endpoint.resolve(source, traffic);
    return endpoint;
  }

  @Override
  public void take(
      KernelId request,
      EventChannel from,
      BiConsumer<KernelEndpoint, KernelId> then,
      Runnable orElse) {
    if (from.equals(channel)) {
      // On this connector's own thread the endpoint must exist before the id's next event comes.
      Executor thread = driver.inThread() ? Runnable::run : driver;
      thread.execute(() -> receive(request, then));
      return;
    }
    BlockingCalls.POOL.execute(
        () -> {
          try {
            KernelId own = channel().takeOver(request, from);
            driver.execute(() -> receive(own, then));
          } catch (RdmaException _) {
            orElse.run();
          }
        });
  }

  /** Unlike the other calls this one waits, so that no device can reach memory afterwards. */
  @Override
  public void close() {
    closed = true;
    List.copyOf(endpoints).forEach(KernelEndpoint::abandon);
    EventChannel opened;
    synchronized (this) {
      opened = channel;
    }
    if (opened != null) {
      opened.close();
    }
    paths.close();
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  /** The first call loads the library and looks for devices, so it blocks. Any thread may call. */
  private synchronized EventChannel channel() {
    if (closed) {
      throw CmFailures.closed();
    }
    EventChannel opened = channel;
    if (opened == null) {
      opened = new EventChannel(driver);
      channel = opened;
    }
    return opened;
  }

  private void receive(KernelId request, BiConsumer<KernelEndpoint, KernelId> then) {
    if (!closed) {
      then.accept(newEndpoint(request.remote()), request);
    }
  }

  private KernelEndpoint newEndpoint(InetSocketAddress remote) {
    KernelEndpoint endpoint = new KernelEndpoint(remote, paths, driver, endpoints::remove);
    endpoints.add(endpoint);
    return endpoint;
  }

  private static InetSocketAddress socket(Location location) {
    if (location instanceof Location.Socket socket) {
      return socket.address();
    }
    throw new RdmaException(RdmaException.Reason.BAD_ADDRESS, "Write rdma://host:port");
  }
}
