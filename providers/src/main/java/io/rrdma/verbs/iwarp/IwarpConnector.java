package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.report.ErrorLog;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The iWARP engine at work on one driver. */
final class IwarpConnector implements Connector {
  final Host host;

  private final MpaAcceptor.Limits limits;

  IwarpConnector(Driver driver, EngineOptions options, MpaAcceptor.Limits limits) {
    this.host = new Host(driver, options, new ErrorLog(IwarpEngine.class));
    this.limits = limits;
  }

  @Override
  public Binding listen(Location location, Traffic traffic, Consumer<Request> requests) {
    return new IwarpBinding(
        host,
        new MpaAcceptor(host, socketOf(location), traffic.typeOfService(), limits),
        true,
        requests);
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    return new IwarpBinding(host, ((IwarpBinding) other).acceptor, false, requests);
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, Traffic traffic, Endpoint.Events events) {
    return new Initiator(host, socketOf(location), source, traffic.typeOfService(), events);
  }

  @Override
  public void close() {
    host.close();
  }

  private static InetSocketAddress socketOf(Location location) {
    return ((Location.Socket) location).address();
  }
}
