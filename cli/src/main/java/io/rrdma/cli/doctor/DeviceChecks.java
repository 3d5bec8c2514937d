package io.rrdma.cli.doctor;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceProvider;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** An engine's devices, their ports and their GIDs. */
final class DeviceChecks {
  private DeviceChecks() {}

  static List<Finding> of(DeviceProvider provider) {
    String subject = provider.engine() + "://";
    List<String> names;
    try {
      names = provider.deviceNames();
    } catch (RdmaException e) {
      return List.of(Finding.warn(subject, String.valueOf(e.getMessage()), null));
    }
    if (names.isEmpty()) {
      return List.of(
          Finding.warn(
              subject,
              "no device; shm:// and iwarp:// need none",
              "Load the adapter's driver and ib_uverbs, and install ibverbs-providers. Without an adapter: rdma link add rxe0 type rxe netdev eth0"));
    }
    List<Finding> findings = new ArrayList<>();
    for (String name : names) {
      try (Device device = provider.open(name)) {
        for (int port = 1; port <= device.attributes().ports(); port++) {
          findings.add(port(name, device.port(port), device.gids(port)));
        }
      } catch (RdmaException e) {
        findings.add(Finding.warn(name, String.valueOf(e.getMessage()), null));
      }
    }
    return findings;
  }

  static Finding port(String device, PortAttributes port, List<GidEntry> gids) {
    String subject = device + " port " + port.number();
    String detail =
        (port.state() + ", " + port.linkLayer()).toLowerCase(Locale.ROOT).replace('_', ' ')
            + ", MTU "
            + port.mtu();
    if (port.state() != PortAttributes.State.ACTIVE) {
      return Finding.warn(
          subject,
          detail,
          port.state() == PortAttributes.State.DOWN
              ? "Check the cable and the switch, and bring the interface up"
              : "Start a subnet manager on the fabric, such as opensm");
    }
    if (gids.isEmpty()) {
      return Finding.warn(subject, detail + ", no GID", "Give the port's interface an IP address");
    }
    return Finding.ok(
        subject,
        detail
            + gids.stream()
                .map(
                    entry ->
                        "%d %s %s"
                            .formatted(entry.index(), entry.gid(), entry.networkInterface())
                            .strip())
                .collect(Collectors.joining(", ", "; GIDs ", "")));
  }
}
