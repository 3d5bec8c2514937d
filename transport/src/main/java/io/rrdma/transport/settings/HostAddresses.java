package io.rrdma.transport.settings;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The IP addresses of this host and of its RDMA devices. */
final class HostAddresses {
  /** An IPoIB interface's hardware address has 20 bytes, and ends in its port's GUID. */
  private static final int IPOIB_DIGITS = 40;

  private HostAddresses() {}

  static boolean includes(InetAddress address) {
    try {
      return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException _) {
      return false;
    }
  }

  /**
   * At least one address, with IPv4 first and link-local ones last.
   *
   * @throws RdmaException if there is no such device, or it has no address
   */
  static List<InterfaceAddress> of(String name) {
    List<GidEntry> gids = new ArrayList<>();
    try (Device device = Devices.open(name)) {
      for (int port = 1; port <= device.attributes().ports(); port++) {
        gids.addAll(device.gids(port));
      }
    }
    List<InterfaceAddress> found = new ArrayList<>();
    for (NetworkInterface link : interfaces()) {
      boolean whole = gids.stream().anyMatch(entry -> belongsTo(link, entry));
      for (InterfaceAddress own : link.getInterfaceAddresses()) {
        if (whole || gids.stream().anyMatch(e -> e.gid().equals(Gid.of(own.getAddress())))) {
          found.add(own);
        }
      }
    }
    if (found.isEmpty()) {
      throw new RdmaException(Reason.ENVIRONMENT, "It has no IP address: give its interface one");
    }
    found.sort(
        Comparator.comparing((InterfaceAddress own) -> own.getAddress().isLinkLocalAddress())
            .thenComparing(own -> own.getAddress() instanceof Inet6Address));
    return List.copyOf(found);
  }

  /** Whether an address of the same family is on this one's subnet. */
  static boolean isNeighbour(InterfaceAddress own, InetAddress other) {
    byte[] bytes = own.getAddress().getAddress();
    BigInteger difference = new BigInteger(1, bytes).xor(new BigInteger(1, other.getAddress()));
    return difference.bitLength() <= bytes.length * Byte.SIZE - own.getNetworkPrefixLength();
  }

  private static List<NetworkInterface> interfaces() {
    try {
      return NetworkInterface.networkInterfaces().toList();
    } catch (SocketException _) {
      return List.of(); // Thrown if there is none.
    }
  }

  /** A GID names its interface on Ethernet only. Java gives no hardware address of IPoIB's size. */
  private static boolean belongsTo(NetworkInterface link, GidEntry entry) {
    if (!entry.networkInterface().isEmpty()) {
      return entry.networkInterface().equals(link.getName());
    }
    try {
      Path file = Path.of("/sys/class/net", link.getName(), "address");
      String digits = Files.readString(file).strip().replace(":", "");
      return digits.length() == IPOIB_DIGITS
          && digits.endsWith("%016x".formatted(entry.gid().low()));
    } catch (IOException _) {
      return false;
    }
  }
}
