package io.rrdma.cli.doctor;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.GidChoice;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.RdmaException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The RDMA device, port and GID by which this host reaches an address.
 *
 * @param source this host's IP address on the way
 * @param gid null if the port's table has no entry for that address
 */
public record DevicePath(
    String device,
    PortAttributes port,
    String source,
    @Nullable UsedGid gid,
    DeviceAttributes attributes,
    List<Capability> capabilities) {

  /** An entry of the port's table. */
  public record UsedGid(int index, String type, String value) {}

  /** The same host and port, on the rdma engine. */
  public static Address onRdma(Address address) {
    return Address.parse("rdma://" + address.toString().replaceFirst(".*://", ""));
  }

  /**
   * Asks the kernel for the route, and does not connect.
   *
   * @throws RdmaException if no device leads there
   */
  public static DevicePath toward(Address peer, @Nullable InetAddress source) {
    ConnectOptions options = ConnectOptions.defaults();
    CompletableFuture<CmEvent> first = new CompletableFuture<>();
    try (ConnectionManager manager = ConnectionManager.open();
        CmId id =
            manager.resolve(
                peer, source == null ? options : options.withSource(source), first::complete)) {
      if (first.join() instanceof CmEvent.Failed(CmId _, RdmaException cause)) {
        throw cause;
      }
      Device device = id.device();
      PortAttributes port = device.port(id.port());
      String local = id.localAddress().host();
      return new DevicePath(
          device.name(),
          port,
          local,
          usedGid(device.gids(id.port()), port, device.attributes().iwarp(), local),
          device.attributes(),
          Arrays.stream(Capability.values()).filter(device::supports).toList());
    }
  }

  /** Only RoCE has an entry for each IP address. Of two types the kernel prefers version 2. */
  static @Nullable UsedGid usedGid(
      List<GidEntry> table, PortAttributes port, boolean iwarp, String source) {
    Optional<GidEntry> entry =
        iwarp || port.linkLayer() != PortAttributes.LinkLayer.ETHERNET
            ? table.stream().findFirst()
            : new GidChoice(InetAddress.ofLiteral(source), null, null).among(table);
    return entry
        .map(e -> new UsedGid(e.index(), iwarp ? "iWARP" : nameOf(e.type()), e.gid().toString()))
        .orElse(null);
  }

  public String text() {
    return "%s port %d from %s, %s, MTU %d"
        .formatted(
            device,
            port.number(),
            source,
            gid == null ? "no GID" : "GID %d (%s) %s".formatted(gid.index, gid.type, gid.value),
            port.mtu());
  }

  private static String nameOf(GidEntry.Type type) {
    return switch (type) {
      case INFINIBAND -> "InfiniBand";
      case ROCE_V1 -> "RoCE v1";
      case ROCE_V2 -> "RoCE v2";
    };
  }
}
