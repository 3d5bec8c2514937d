package io.rrdma.cli.verbs;

import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Sizes;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.DeviceProvider;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code ibv_devinfo} shows, for every engine. */
@Command(name = "devices", description = "List the devices, with their ports, GIDs and limits.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class DevicesCommand implements Runnable {
  record Listing(List<Described> devices, List<String> problems) {}

  record Described(
      String name,
      String engine,
      String guid,
      DeviceAttributes attributes,
      List<Capability> capabilities,
      List<Port> ports) {}

  record Port(
      int number,
      PortAttributes.State state,
      PortAttributes.LinkLayer linkLayer,
      int mtu,
      int lid,
      List<Entry> gids) {}

  record Entry(int index, String gid, GidEntry.Type type, String networkInterface) {}

  @Option(
      names = {"-d", "--device"},
      paramLabel = "NAME",
      description = "Show only this device.")
  private @Nullable String only;

  @Mixin private Report report;

  @Override
  public void run() {
    Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
    for (DeviceProvider provider : Devices.providers()) {
      list(provider, listing);
    }
    if (only != null && listing.devices.isEmpty()) {
      Devices.open(only).close(); // Throws, and says why.
    }
    report.print(listing, out -> listing.devices.forEach(device -> print(device, out)));
    if (!report.json() && only == null) {
      listing.problems.forEach(problem -> report.progress(Text.printable(problem)));
    }
  }

  private void list(DeviceProvider provider, Listing listing) {
    List<String> names;
    try {
      names = provider.deviceNames();
    } catch (RdmaException e) {
      listing.problems.add(provider.engine() + ": " + e.getMessage());
      return;
    }
    if (names.isEmpty()) {
      listing.problems.add(provider.engine() + ": there is no device. See `rrdma doctor`");
    }
    for (String name : names) {
      if (only == null || only.strip().equals(name)) {
        try (Device device = provider.open(name)) {
          listing.devices.add(describe(provider.engine(), device));
        } catch (RdmaException e) {
          listing.problems.add(provider.engine() + ": " + e.getMessage());
        }
      }
    }
  }

  private static Described describe(String engine, Device device) {
    DeviceAttributes attributes = device.attributes();
    return new Described(
        device.name(),
        engine,
        "%016x".formatted(attributes.guid()).replaceAll("(.{4})(?!$)", "$1:"),
        attributes,
        Arrays.stream(Capability.values()).filter(device::supports).toList(),
        IntStream.rangeClosed(1, attributes.ports()).mapToObj(n -> describe(device, n)).toList());
  }

  private static Port describe(Device device, int number) {
    PortAttributes port = device.port(number);
    List<Entry> gids =
        device.gids(number).stream()
            .map(e -> new Entry(e.index(), e.gid().toString(), e.type(), e.networkInterface()))
            .toList();
    return new Port(number, port.state(), port.linkLayer(), port.mtu(), port.lid(), gids);
  }

  private static void print(Described device, PrintWriter out) {
    DeviceAttributes a = device.attributes;
    line(out, "%s (%s://%s)", device.name, device.engine, a.iwarp() ? ", iWARP" : "");
    line(out, "  GUID          %s", device.guid);
    line(
        out,
        "  hardware      %04x:%04x, firmware %s",
        a.vendorId(),
        a.vendorPartId(),
        a.firmware());
    line(out, "  queue pairs   %d, each %d deep", a.maxQueuePairs(), a.maxQueueDepth());
    line(out, "  completions   %d in a queue", a.maxCompletionEntries());
    line(
        out, "  a request     %d segments, %s", a.maxSegments(), Sizes.format(a.maxMessageBytes()));
    line(
        out,
        "  reads at once %d issued, %d served",
        a.maxInitiatorDepth(),
        a.maxResponderResources());
    line(out, "  capabilities  %s", device.capabilities.isEmpty() ? "none" : device.capabilities);
    for (Port port : device.ports) {
      line(
          out,
          "  port %-8d %s, %s, MTU %d, LID %d",
          port.number,
          port.state,
          port.linkLayer,
          port.mtu,
          port.lid);
      for (Entry entry : port.gids) {
        line(
            out,
            "    GID %-7d %s %s %s",
            entry.index,
            entry.gid,
            entry.type,
            entry.networkInterface);
      }
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // Its annotation is not on the class path.
  private static void line(PrintWriter out, String format, Object... values) {
    out.println(Text.printable(format.formatted(values).stripTrailing()));
  }
}
