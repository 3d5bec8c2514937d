package io.rrdma.cm.rdmacm;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.List;

/** IP addresses as {@code struct sockaddr}, and which of them are this host's. */
final class SocketAddresses {
  // The two families' structs start alike.
  private static final Struct V6 = Abi.struct("sockaddr_in6", 28);
  private static final Struct V4 = Abi.opaque("sockaddr_in");
  private static final Field FAMILY = V6.field("sin6_family", 0, 2);
  private static final Field PORT = V6.field("sin6_port", 2, 2);
  private static final Field V4_PORT = V4.field("sin_port", 2, 2);
  private static final Field V4_ADDRESS = V4.field("sin_addr", 4, 4);
  private static final Field V6_ADDRESS = V6.field("sin6_addr", 8, 16);
  private static final Field V6_SCOPE = V6.field("sin6_scope_id", 24, 4);
  private static final int AF_INET = constant("AF_INET", 2);
  private static final int AF_INET6 = constant("AF_INET6", 10);

  private SocketAddresses() {}

  static long write(InetSocketAddress address, Arena arena) {
    long raw = V6.allocate(arena);
    if (address.getAddress() instanceof Inet6Address v6) {
      FAMILY.set(raw, AF_INET6);
      PORT.setBigEndian(raw, address.getPort());
      V6_ADDRESS.setBytes(raw, v6.getAddress());
      V6_SCOPE.set(raw, v6.isLinkLocalAddress() ? v6.getScopeId() : 0);
    } else {
      FAMILY.set(raw, AF_INET);
      V4_PORT.setBigEndian(raw, address.getPort());
      V4_ADDRESS.setBytes(raw, address.getAddress().getAddress());
    }
    return raw;
  }

  static InetSocketAddress read(long raw) {
    int port = (int) PORT.getBigEndian(raw);
    try {
      if (FAMILY.getInt(raw) != AF_INET6) {
        return new InetSocketAddress(InetAddress.getByAddress(V4_ADDRESS.getBytes(raw)), port);
      }
      InetAddress address = InetAddress.getByAddress(V6_ADDRESS.getBytes(raw));
      int scope = V6_SCOPE.getInt(raw);
      if (address instanceof Inet6Address && address.isLinkLocalAddress() && scope != 0) {
        address = Inet6Address.getByAddress(null, address.getAddress(), scope);
      }
      return new InetSocketAddress(address, port);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static boolean isLocal(InetAddress address) {
    return address.isLoopbackAddress() || ofThisHost().contains(address);
  }

  static List<InetAddress> ofThisHost() {
    try {
      return NetworkInterface.networkInterfaces().flatMap(NetworkInterface::inetAddresses).toList();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list this host's addresses", e);
    }
  }

  static String text(InetSocketAddress address) {
    String host = address.getAddress().getHostAddress();
    return "rdma://%s:%d"
        .formatted(host.contains(":") ? "[" + host + "]" : host, address.getPort());
  }
}
