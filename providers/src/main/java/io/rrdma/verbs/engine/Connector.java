package io.rrdma.verbs.engine;

import io.rrdma.verbs.RdmaException;
import java.net.InetAddress;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An engine at work on one driver. All calls and callbacks are on the driver's thread, and no call
 * blocks or calls back before it returns. The connector owns its devices.
 */
public interface Connector extends AutoCloseable {
  /** A bound address. */
  interface Binding extends AutoCloseable {
    /** Where it listens, with the real port if 0 was asked for. */
    Location location();

    /**
     * Names who is told, once, if the binding loses its address and so closes itself. A share that
     * ends with the binding it joined is not told.
     */
    default void onFailure(Consumer<RdmaException> observer) {}

    /**
     * Has the binding that listens ask which share takes each request. After an answer that is no
     * open share, the shares take turns. The chooser must not throw or call a device.
     */
    void dealBy(Supplier<@Nullable Binding> chooser);

    /** Frees the address. Endpoints that were handed out live on. */
    @Override
    void close();
  }

  /** A peer's request, which the receiver must {@link Endpoint#observe}, answer and close. */
  record Request(Endpoint endpoint, Handshake handshake) {}

  /** Listens, or throws an {@link RdmaException} that says why not. */
  Binding listen(Location location, Traffic traffic, Consumer<Request> requests);

  /**
   * Takes a share of the requests that come to a binding of another connector of this engine, so
   * that one address can feed several loops. New peers go to the binding and its joiners in turn.
   * Closing the result ends this share, and closing {@code other} ends them all.
   */
  Binding join(Binding other, Consumer<Request> requests);

  /**
   * Starts to find the device and the route that lead to a location.
   *
   * @param source the local address to use, or null for any
   */
  Endpoint resolve(
      Location location, @Nullable InetAddress source, Traffic traffic, Endpoint.Events events);

  /** Closes the bindings, endpoints and devices, with whatever was left open on them. */
  @Override
  void close();
}
