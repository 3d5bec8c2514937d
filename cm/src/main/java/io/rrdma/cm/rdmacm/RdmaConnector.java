package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.SerialCalls;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.report.ErrorLog;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One event channel, and the devices that its connections turn out to use. */
final class RdmaConnector implements Connector {
  final Driver driver;
  final EventChannel channel;
  final OpenDevices devices = new OpenDevices();
  final ErrorLog errors = new ErrorLog(RdmaEngine.class);

  /** The calls of endpoints that are closed but not yet freed. */
  final Set<SerialCalls> ending = new HashSet<>();

  private volatile boolean closed;

  RdmaConnector(Driver driver) {
    this.driver = driver;
    this.channel = new EventChannel(driver);
  }

  @Override
  public Binding listen(Location location, Consumer<Request> requests) {
    return new RdmaListener(this, socket(location), requests).first;
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    return ((Share) other).listener.join(this, requests);
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, int typeOfService, Endpoint.Events events) {
    RdmaEndpoint endpoint = new RdmaEndpoint(this, channel.newId(), socket(location));
    endpoint.observe(events);
    endpoint.resolve(source, typeOfService);
    return endpoint;
  }

  /** Unlike the other calls this one waits, so that no device can reach memory afterwards. */
  @Override
  public void close() {
    closed = true;
    List.copyOf(ending).forEach(SerialCalls::await); // A last rejection must still go out.
    channel.close();
    devices.close();
  }

  boolean isClosed() {
    return closed;
  }

  private static InetSocketAddress socket(Location location) {
    if (location instanceof Location.Socket socket) {
      return socket.address();
    }
    throw new RdmaException(RdmaException.Reason.BAD_ADDRESS, "Write rdma://host:port");
  }
}
