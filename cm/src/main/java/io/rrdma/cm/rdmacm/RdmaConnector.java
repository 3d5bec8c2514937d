package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One event channel, and the devices that its connections turn out to use. */
final class RdmaConnector implements Connector, RdmaListener.Taker {
  private final Driver driver;
  private final EventChannel channel;
  private final PathFinder paths;

  /** Those whose ids are not yet freed. */
  private final Set<KernelEndpoint> endpoints = new HashSet<>();

  private volatile boolean closed;

  RdmaConnector(Driver driver) {
    this.driver = driver;
    channel = new EventChannel(driver);
    paths = new PathFinder(channel);
  }

  @Override
  public Binding listen(Location location, Traffic traffic, Consumer<Request> requests) {
    return new RdmaListener(channel, socket(location), traffic, this, requests).first;
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    return ((RdmaListener.Portion) other).join(this, requests);
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, Traffic traffic, Endpoint.Events events) {
    KernelEndpoint endpoint = newEndpoint(channel.newId(), socket(location));
    endpoint.observe(events);
    endpoint.resolve(source, traffic);
    return endpoint;
  }

  @Override
  public void take(KernelId request, EventChannel from, Consumer<KernelEndpoint> then) {
    KernelId own = from.equals(channel) ? request : channel.takeOver(request, from);
    // On this connector's own thread the endpoint must exist before the id's next event comes.
    Executor thread = driver.inThread() ? Runnable::run : driver;
    thread.execute(
        () -> {
          if (!closed) {
            then.accept(newEndpoint(own, own.remote()));
          }
        });
  }

  /** Unlike the other calls this one waits, so that no device can reach memory afterwards. */
  @Override
  public void close() {
    closed = true;
    List.copyOf(endpoints).forEach(KernelEndpoint::abandon);
    channel.close();
    paths.close();
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  private KernelEndpoint newEndpoint(KernelId id, InetSocketAddress remote) {
    KernelEndpoint endpoint = new KernelEndpoint(id, remote, paths, driver, endpoints::remove);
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
