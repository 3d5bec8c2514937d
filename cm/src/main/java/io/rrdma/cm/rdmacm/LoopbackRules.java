package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.function.Predicate;

/**
 * Makes a loopback address mean what it does in TCP. The kernel takes it for a wildcard when
 * listening, and when connecting picks a device that need not be able to reach itself that way. So
 * both ends use the devices' own addresses, and the listener turns other hosts away.
 */
final class LoopbackRules {
  private LoopbackRules() {}

  static InetSocketAddress listenAddress(InetSocketAddress loopback) {
    // The IPv6 wildcard takes IPv4 too, but a kernel may have no IPv6.
    boolean v4 = loopback.getAddress().getAddress().length == 4;
    return new InetSocketAddress(InetAddress.ofLiteral(v4 ? "0.0.0.0" : "::"), loopback.getPort());
  }

  /** An address that leads to an active port, of the same family if there is one. */
  static InetSocketAddress destination(
      InetSocketAddress loopback, Predicate<InetAddress> isActive) {
    Class<?> family = loopback.getAddress().getClass();
    return SocketAddresses.ofThisHost().stream()
        .filter(address -> !address.isLoopbackAddress())
        .sorted(
            Comparator.comparing((InetAddress address) -> !family.isInstance(address))
                .thenComparing(InetAddress::isLinkLocalAddress))
        .filter(isActive)
        .map(address -> new InetSocketAddress(address, loopback.getPort()))
        .findFirst()
        .orElseThrow(
            () -> CmFailures.noDevice("No active RDMA device of this host has an IP address"));
  }

  /** Throws unless a request comes from this host. */
  static void requireLocalPeer(KernelId request, Device device) {
    InetAddress peer = request.remote().getAddress();
    // Off iWARP the peer's IP address is only its own claim. The GID is where the answers go.
    Gid gid = request.peerGid();
    if (!SocketAddresses.isLocal(peer)
        || !(device.attributes().iwarp()
            || device.gids(request.port()).stream().anyMatch(entry -> entry.gid().equals(gid)))) {
      throw new RdmaException(
          RdmaException.Reason.REJECTED,
          peer.getHostAddress() + " is another host, and the listener's address is loopback");
    }
  }
}
