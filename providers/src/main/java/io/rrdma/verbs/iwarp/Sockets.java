package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ProtocolFamily;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** Opens TCP sockets, and says why that failed. */
final class Sockets {
  /** The kernel lowers it to {@code net.core.somaxconn}. */
  private static final int BACKLOG = 4096;

  private static final int LEAST_MTU = 576;

  private Sockets() {}

  static ServerSocketChannel listen(InetSocketAddress address) {
    ServerSocketChannel channel = null;
    try {
      channel = ServerSocketChannel.open(familyOf(address));
      channel.bind(address, BACKLOG).configureBlocking(false);
      return channel;
    } catch (IOException | UnsupportedOperationException e) {
      close(channel);
      String failure = "Cannot listen on " + name(address) + " (" + e.getMessage() + "): ";
      if (e instanceof UnsupportedOperationException || !isLocal(address.getAddress())) {
        throw new RdmaException(
            Reason.UNREACHABLE, failure + "use an address of this host, or 0.0.0.0", e);
      }
      throw e instanceof BindException
          ? new RdmaException(
              Reason.ADDRESS_IN_USE, failure + "stop what holds the port, or use another", e)
          : new RdmaException(Reason.LIMIT_REACHED, failure + "check `ulimit -n`", e);
    }
  }

  /** Starts to connect, without waiting. */
  static SocketChannel dial(
      InetSocketAddress address, @Nullable InetAddress source, int typeOfService) {
    SocketChannel channel = null;
    try {
      channel = SocketChannel.open(familyOf(address));
      configure(channel, typeOfService);
      if (source != null) {
        channel.bind(new InetSocketAddress(source, 0));
      }
      channel.connect(address);
      return channel;
    } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
      close(channel);
      throw channel == null && e instanceof IOException
          ? new RdmaException(
              Reason.LIMIT_REACHED,
              "Cannot open a socket (" + e.getMessage() + "): check `ulimit -n`",
              e)
          : dialFailure(address, e);
    }
  }

  static RdmaException dialFailure(InetSocketAddress address, Exception e) {
    return e instanceof ConnectException
        ? new RdmaException(
            Reason.NO_LISTENER,
            "Nobody listens on " + name(address) + ": start the server, or check the address",
            e)
        : new RdmaException(
            Reason.UNREACHABLE,
            "Cannot reach %s (%s): check the route and the source address"
                .formatted(name(address), e),
            e);
  }

  static void configure(SocketChannel channel, int typeOfService) throws IOException {
    if (typeOfService != 0) {
      channel.setOption(StandardSocketOptions.IP_TOS, typeOfService);
    }
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
  }

  /** The MTU of the interface that has this address, or the least there is if that is unknown. */
  static int mtu(InetAddress local) {
    try {
      NetworkInterface owner = NetworkInterface.getByInetAddress(local);
      return owner == null ? LEAST_MTU : Math.max(LEAST_MTU, owner.getMTU());
    } catch (SocketException _) {
      return LEAST_MTU;
    }
  }

  static String name(InetSocketAddress address) {
    String ip = address.getAddress().getHostAddress();
    return "iwarp://" + (ip.contains(":") ? "[" + ip + "]" : ip) + ":" + address.getPort();
  }

  static void close(@Nullable Channel channel) {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException _) {
      // The descriptor is gone either way, and nothing waits for its bytes.
    }
  }

  private static boolean isLocal(InetAddress address) {
    try {
      return address.isAnyLocalAddress()
          || address.isLoopbackAddress()
          || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException _) {
      return true;
    }
  }

  private static ProtocolFamily familyOf(InetSocketAddress address) {
    return address.getAddress() instanceof Inet4Address
        ? StandardProtocolFamily.INET
        : StandardProtocolFamily.INET6;
  }
}
