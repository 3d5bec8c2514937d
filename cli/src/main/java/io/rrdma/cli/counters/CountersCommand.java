package io.rrdma.cli.counters;

import static java.util.stream.Collectors.toMap;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import io.rrdma.verbs.report.Text;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma counters}. */
@Command(
    name = "counters",
    sortOptions = false,
    description = "Show the counters of RDMA ports, with units and rates.")
public final class CountersCommand implements Callable<Integer> {
  private static final int MAX_UNICAST_LID = 0xBFFF;

  @Parameters(
      arity = "0..1",
      paramLabel = "DEVICE",
      description = "Default: all, or with --group the first.")
  private @Nullable String device;

  @Option(
      names = {"-P", "--port"},
      paramLabel = "N",
      description = "The port. With --lid, the port of that node.")
  private @Nullable Integer port;

  @Option(
      names = "--interval",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "Read twice, this far apart, and show rates.")
  private Duration interval = Duration.ZERO;

  @Option(
      names = {"-g", "--group"},
      split = ",",
      paramLabel = "GROUP",
      description =
          "Ask the port's performance manager, as perfquery does: ${COMPLETION-CANDIDATES}.")
  private List<Group> groups = List.of();

  @Option(
      names = "--lid",
      paramLabel = "LID",
      description = "With --group, ask another node of the fabric.")
  private @Nullable String lid;

  @Option(
      names = {"-r", "--reset"},
      description = "With --group, reset the counters after reading them.")
  private boolean reset;

  @Option(names = "--sysfs", paramLabel = "DIR", description = "Default: ${DEFAULT-VALUE}.")
  private Path sysfs = Path.of("/sys/class/infiniband");

  @Mixin private Report report = new Report();

  @Override
  public Integer call() throws Exception {
    String name = device == null ? null : device.strip();
    if (port != null && (port < 0 || port > 255)) {
      throw CommandFailure.usage("--port must be from 0 to 255");
    }
    if (groups.isEmpty()) {
      if (reset || lid != null) {
        throw CommandFailure.usage("--reset and --lid need a group, such as --group standard");
      }
      show(new SysfsCounters(sysfs, name, port)::read);
      return 0;
    }
    Integer remote = lid == null ? null : parseLid(lid);
    try (UmadPort local = new UmadPort(name, remote == null && port != null ? port : 0)) {
      int target = remote == null ? local.lid : remote;
      if (target == 0) {
        throw new CommandFailure(
            "The port has no LID: start a subnet manager, or leave out --group");
      }
      int number = port != null ? port : remote == null ? local.number : 1;
      var manager =
          new PerformanceManager(
              datagram -> local.exchange(target, datagram),
              "lid " + target + " port " + number,
              number);
      List<Reading> readings =
          show(
              () ->
                  groups.stream()
                      .distinct()
                      .flatMap(group -> manager.read(group).stream())
                      .toList());
      if (reset) {
        groups.forEach(manager::reset);
      }
      if (readings.stream().allMatch(reading -> reading.value() == null)) {
        throw new CommandFailure("The port gave none of these counters: try --group standard");
      }
      return 0;
    }
  }

  private List<Reading> show(Callable<List<Reading>> source) throws Exception {
    long startNs = System.nanoTime();
    List<Reading> readings = source.call();
    if (interval.isPositive()) {
      Map<String, Reading> earlier =
          readings.stream().collect(toMap(Reading::key, reading -> reading));
      Thread.sleep(interval);
      double seconds = (System.nanoTime() - startNs) / 1e9;
      readings =
          source.call().stream()
              .map(reading -> reading.since(earlier.get(reading.key()), seconds))
              .toList();
    }
    List<Reading> shown = readings;
    report.print(shown, out -> print(out, shown));
    return shown;
  }

  private static void print(PrintWriter out, List<Reading> readings) {
    String last = "";
    for (Reading reading : readings) {
      String heading = reading.port() + " " + reading.group();
      if (!heading.equals(last)) {
        out.println(Text.printable(heading));
      }
      last = heading;
      out.printf("  %-34s %s%n", Text.printable(reading.name()), Text.printable(reading.text()));
    }
  }

  /** Fabric tools print LIDs in decimal and in hexadecimal. */
  private static int parseLid(String text) {
    String digits = text.strip().toLowerCase(Locale.ROOT);
    int value =
        digits.matches("\\d{1,5}")
            ? Integer.parseInt(digits)
            : digits.matches("0x\\p{XDigit}{1,4}") ? Integer.decode(digits) : 0;
    if (value < 1 || value > MAX_UNICAST_LID) {
      throw CommandFailure.usage("--lid is '" + text + "', but must be from 1 to 49151 (0xbfff)");
    }
    return value;
  }
}
