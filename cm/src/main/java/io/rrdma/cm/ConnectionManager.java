package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Location;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sets up and ends connections, as RDMA-CM does, on whichever engine an address names.
 *
 * <p>Events come on one thread. Any thread may call the manager, its listeners and its ids; a call
 * from another thread waits for its turn there, so hold no lock that a handler needs.
 */
public final class ConnectionManager implements AutoCloseable {

  private final Engines engines;
  private final @Nullable DriverThread ownThread;

  ConnectionManager(
      Driver driver,
      EngineOptions options,
      Supplier<List<Engine>> installed,
      @Nullable DriverThread ownThread) {
    this.engines = new Engines(driver, options, installed);
    this.ownThread = ownThread;
  }

  /** Opens a manager with a daemon thread of its own. Each engine starts at its first use. */
  public static ConnectionManager open() {
    DriverThread thread = new DriverThread("rrdma-cm");
    return new ConnectionManager(thread.driver(), EngineOptions.DEFAULTS, Engine::all, thread);
  }

  /**
   * Opens a manager on a driver, which must keep running until the manager is closed.
   *
   * @hidden
   */
  @SuppressWarnings({"exports", "InvalidBlockTag"}) // Only the transport can name these types.
  public static ConnectionManager open(Driver driver, EngineOptions options) {
    return open(driver, options, Engine::all);
  }

  /**
   * The same, on these engines alone.
   *
   * @hidden
   */
  @SuppressWarnings({"exports", "InvalidBlockTag"}) // Only the transport can name these types.
  public static ConnectionManager open(
      Driver driver, EngineOptions options, Supplier<List<Engine>> engines) {
    return new ConnectionManager(driver, options, engines, null);
  }

  /** Listens, and gives each request 30 s to be established. */
  public CmListener listen(Address address, Consumer<CmEvent> handler) {
    return listen(address, ListenOptions.defaults(), handler);
  }

  /** Listens, and gives each request this long to be established. */
  public CmListener listen(Address address, Duration timeout, Consumer<CmEvent> handler) {
    return listen(address, ListenOptions.defaults().withTimeout(timeout), handler);
  }

  /**
   * Listens. A host name is looked up on the calling thread.
   *
   * @param handler is given each {@link CmEvent.ConnectRequest}, and the later events of its id
   * @throws RdmaException if the address is in use or not this host's, or the engine cannot run
   */
  public CmListener listen(Address address, ListenOptions options, Consumer<CmEvent> handler) {
    return prepareToListen(address, options, handler).get();
  }

  /**
   * Looks the host up now, and returns the call that listens. Only that one needs the driver.
   *
   * @hidden
   */
  @SuppressWarnings("InvalidBlockTag")
  public Supplier<CmListener> prepareToListen(
      Address address, ListenOptions options, Consumer<CmEvent> handler) {
    requireScheme(address);
    Duration timeout = options.timeout;
    Objects.requireNonNull(handler, "handler");
    List<Location> locations = Locations.of(address);
    Consumer<Connector.Request> requests = requests(address, timeout, handler);
    return () ->
        engines.call(
            () ->
                new CmListener(
                    engines, address, timeout, bind(address, locations, options, requests)));
  }

  /**
   * Takes a share of the requests that come to another manager's listener: new peers go to it and
   * its joiners in turn. Closing the result ends this share, and closing {@code other} ends all.
   *
   * @hidden
   */
  @SuppressWarnings("InvalidBlockTag")
  public CmListener join(CmListener other, Consumer<CmEvent> handler) {
    Address address = other.address();
    Consumer<Connector.Request> requests = requests(address, other.timeout, handler);
    return engines.call(
        () -> {
          Connector connector = engines.connector(address.scheme());
          return new CmListener(
              engines, address, other.timeout, connector.join(other.binding, requests));
        });
  }

  /**
   * Starts to find the device that leads to a listener, trying each of a host name's addresses. The
   * handler is then given {@link CmEvent.Resolved} or {@link CmEvent.Failed}.
   */
  public CmId resolve(Address address, ConnectOptions options, Consumer<CmEvent> handler) {
    requireScheme(address);
    Objects.requireNonNull(handler, "handler");
    if (address.port() == 0 && !address.scheme().equals(Address.SHM)) {
      throw new RdmaException(
          RdmaException.Reason.BAD_ADDRESS,
          "Cannot connect to " + address + ": use the port that the listener reports, not 0");
    }
    return engines.call(
        () -> new Negotiation(engines, address, options.timeout, handler).resolve(options));
  }

  /** Closes the listeners, ids and devices, with whatever is left on them. No event follows. */
  @Override
  public void close() {
    engines.runUnlessClosed(engines::close);
    if (ownThread != null) {
      ownThread.close();
    }
  }

  private Consumer<Connector.Request> requests(
      Address address, Duration timeout, Consumer<CmEvent> handler) {
    return request -> new Negotiation(engines, address, timeout, handler).answer(request);
  }

  private Connector.Binding bind(
      Address address,
      List<Location> locations,
      ListenOptions options,
      Consumer<Connector.Request> requests) {
    Connector connector = engines.connector(address.scheme());
    Iterator<Location> candidates = locations.iterator();
    while (true) {
      try {
        return connector.listen(candidates.next(), options.traffic, requests);
      } catch (RdmaException e) {
        if (e.reason() != RdmaException.Reason.UNREACHABLE || !candidates.hasNext()) {
          throw e;
        }
      }
    }
  }

  private static void requireScheme(Address address) {
    if (address.scheme().isEmpty()) {
      throw new RdmaException(
          RdmaException.Reason.BAD_ADDRESS,
          "A connection manager does not choose the engine: write rdma://%s or iwarp://%s"
              .formatted(address, address));
    }
  }
}
