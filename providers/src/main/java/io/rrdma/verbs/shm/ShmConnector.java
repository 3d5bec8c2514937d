package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Location;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One port on one driver. */
final class ShmConnector implements Connector {
  private final Port port;

  ShmConnector(Port port) {
    this.port = port;
  }

  @Override
  public Binding listen(Location location, Consumer<Request> requests) {
    return port.device.lockedGet(() -> port.endpoints.listen(Names.of(location), requests, null));
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    if (other instanceof Listener primary && primary.port.directory.equals(port.directory)) {
      return port.device.lockedGet(() -> port.endpoints.listen(primary.name, requests, primary));
    }
    throw new RdmaException(
        Reason.INVALID_ARGUMENT, "Only an shm listener of the same directory can be joined");
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, int typeOfService, Endpoint.Events events) {
    return port.device.lockedGet(
        () -> {
          ShmEndpoint endpoint = new ShmEndpoint(port, Names.of(location));
          endpoint.resolve(events);
          return endpoint;
        });
  }

  @Override
  public void close() {
    port.close();
  }
}
