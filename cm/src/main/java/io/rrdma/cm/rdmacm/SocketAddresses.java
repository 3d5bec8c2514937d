package io.rrdma.cm.rdmacm;

import io.rrdma.cm.rdmacm.Layouts.Socket;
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
  private SocketAddresses() {}

  static long write(InetSocketAddress address, Arena arena) {
    long raw = Socket.V6.allocate(arena);
    if (address.getAddress() instanceof Inet6Address v6) {
      Socket.FAMILY.set(raw, Socket.AF_INET6);
      Socket.PORT.setBigEndian(raw, address.getPort());
      Socket.V6_ADDRESS.setBytes(raw, v6.getAddress());
      Socket.V6_SCOPE.set(raw, v6.isLinkLocalAddress() ? v6.getScopeId() : 0);
    } else {
      Socket.FAMILY.set(raw, Socket.AF_INET);
      Socket.V4_PORT.setBigEndian(raw, address.getPort());
      Socket.V4_ADDRESS.setBytes(raw, address.getAddress().getAddress());
    }
    return raw;
  }

  static InetSocketAddress read(long raw) {
    int port = (int) Socket.PORT.getBigEndian(raw);
    try {
      if (Socket.FAMILY.getInt(raw) != Socket.AF_INET6) {
        return new InetSocketAddress(
            InetAddress.getByAddress(Socket.V4_ADDRESS.getBytes(raw)), port);
      }
      InetAddress address = InetAddress.getByAddress(Socket.V6_ADDRESS.getBytes(raw));
      int scope = Socket.V6_SCOPE.getInt(raw);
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
