package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Location;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where a server listens: {@code shm://name}, {@code rdma://host:port}, {@code iwarp://host:port},
 * or a bare {@code host:port}, which leaves the engine open. Immutable.
 */
public final class Address {
  static final String SHM = "shm";

  private final String scheme;
  private final String host;
  private final int port;

  Address(String scheme, String host, int port) {
    this.scheme = scheme;
    this.host = host;
    this.port = port;
  }

  /**
   * Parses an address, and looks up no name. Spaces around it, a trailing slash and the case of the
   * scheme and the host do not matter. An IPv6 address goes in brackets: {@code [::1]:7471}.
   *
   * @throws RdmaException with reason {@code BAD_ADDRESS}
   */
  public static Address parse(String text) {
    return new AddressParser(Objects.requireNonNull(text, "address")).parse();
  }

  static Address of(String scheme, Location location) {
    return switch (location) {
      case Location.Named(var name) -> new Address(scheme, name, 0);
      case Location.Socket(var socket) ->
          new Address(scheme, AddressParser.canonical(socket.getAddress()), socket.getPort());
    };
  }

  /** The engine's name, or empty for a bare {@code host:port}. */
  public String scheme() {
    return scheme;
  }

  /** The host's name or IP address, without brackets. For shm, the name. */
  public String host() {
    return host;
  }

  /** The port. To a listener 0 means any that is free. For shm, 0. */
  public int port() {
    return port;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address that
        && scheme.equals(that.scheme)
        && host.equals(that.host)
        && port == that.port;
  }

  @Override
  public int hashCode() {
    return Objects.hash(scheme, host, port);
  }

  /** The canonical form, which {@link #parse} takes. */
  @Override
  public String toString() {
    String prefix = scheme.isEmpty() ? "" : scheme + "://";
    if (scheme.equals(SHM)) {
      return prefix + host;
    }
    return prefix + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
