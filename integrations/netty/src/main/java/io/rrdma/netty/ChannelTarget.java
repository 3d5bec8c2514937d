package io.rrdma.netty;

import io.netty.util.NetUtil;
import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a channel binds or connects, in the transport's terms and in those of a socket.
 *
 * @param shmOnly whether a bare address must lead to shm
 * @param given the address as the application gave it, if that was a resolved Internet one
 */
record ChannelTarget(Address address, boolean shmOnly, @Nullable InetSocketAddress given) {
  static final String AUTO = "auto";
  static final String SHM = "shm";
  private static final List<String> ENGINES = List.of(AUTO, SHM, "iwarp", "rdma");

  /** A listener's address, which remembers its scheme for a client that is given it. */
  private static final class SchemedAddress extends InetSocketAddress {
    private static final long serialVersionUID = 1;

    private final String text;

    SchemedAddress(InetSocketAddress socket, Address address) {
      super(socket.getAddress(), socket.getPort());
      text = address.toString();
    }
  }

  /** Checks a value of {@link RdmaChannelOption#ENGINE}, and returns its canonical form. */
  static String engine(String name) {
    String engine = name.strip().toLowerCase(Locale.ROOT);
    if (!ENGINES.contains(engine)) {
      throw new IllegalArgumentException("The engine is '" + name + "', not one of " + ENGINES);
    }
    return engine;
  }

  /** The engine applies unless the address names one. */
  static ChannelTarget of(SocketAddress socket, String engine) {
    Address address = parse(socket);
    boolean bare = address.scheme().isEmpty();
    boolean named = bare && !engine.equals(AUTO) && !engine.equals(SHM);
    return new ChannelTarget(
        named ? join(engine, address.host(), address.port()) : address,
        bare && engine.equals(SHM),
        socket instanceof InetSocketAddress inet && !inet.isUnresolved() ? inet : null);
  }

  static boolean needsLookUp(SocketAddress socket) {
    if (socket instanceof RdmaAddress ours) {
      Address address = ours.address();
      return !address.scheme().equals(SHM)
          && !NetUtil.isValidIpV4Address(address.host())
          && !address.host().contains(":");
    }
    return socket instanceof InetSocketAddress inet && inet.isUnresolved();
  }

  /** The same address with an IP address for its host. This may block. */
  static RdmaAddress lookUp(SocketAddress socket) throws UnknownHostException {
    Address address = parse(socket);
    String host = InetAddress.getByName(address.host()).getHostAddress();
    return RdmaAddress.of(join(address.scheme(), host, address.port()).toString());
  }

  /** Of an address that has an IP address for its host. */
  static InetSocketAddress socketOf(Address address) {
    return new InetSocketAddress(address.host(), address.port());
  }

  /** An end of an shm connection to this server: it has the server's IP address, as with TCP. */
  static InetSocketAddress onThisHost(InetSocketAddress server, int port) {
    InetAddress host = server.getAddress();
    return new InetSocketAddress(
        host.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : host, port);
  }

  boolean allows(String engine) {
    return !shmOnly || engine.equals(SHM);
  }

  RdmaException refusal(String reason) {
    return new RdmaException(Reason.REJECTED, "Only shm may lead to " + address + ": " + reason);
  }

  /** A listener's own address. On shm it has the given port. */
  InetSocketAddress boundAt(Address bound, int shmPort) {
    InetSocketAddress socket = reachedAt(bound, shmPort);
    if (bound.port() != 0) {
      socket = new InetSocketAddress(socket.getAddress(), bound.port());
    }
    return bound.scheme().isEmpty() ? socket : new SchemedAddress(socket, bound);
  }

  /** The server's address as its client reports it. On shm it may need the given port. */
  InetSocketAddress reachedAt(Address reached, int shmPort) {
    if (given != null) {
      return given;
    } else if (reached.scheme().equals(SHM)) {
      return new InetSocketAddress(
          InetAddress.getLoopbackAddress(), address.port() != 0 ? address.port() : shmPort);
    }
    return socketOf(reached);
  }

  private static Address parse(SocketAddress socket) {
    return switch (socket) {
      case RdmaAddress ours -> ours.address();
      case SchemedAddress bound -> Address.parse(bound.text);
      case InetSocketAddress inet ->
          join(
              "",
              inet.isUnresolved() ? inet.getHostString() : inet.getAddress().getHostAddress(),
              inet.getPort());
      default -> throw new UnsupportedAddressTypeException();
    };
  }

  private static Address join(String scheme, String host, int port) {
    String name = host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
    return Address.parse((scheme.isEmpty() ? "" : scheme + "://") + name + ":" + port);
  }
}
