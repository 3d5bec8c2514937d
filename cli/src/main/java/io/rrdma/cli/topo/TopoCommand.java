package io.rrdma.cli.topo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Json;
import io.rrdma.cli.console.Report;
import io.rrdma.verbs.report.Text;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma topo}. It changes nothing. */
@Command(
    name = "topo",
    description = "Show how GPUs and adapters are joined on PCI, and check their ACS settings.")
public final class TopoCommand implements Callable<Integer> {
  private static final List<Map.Entry<String, String>> LABELS =
      List.of(
          Map.entry("rdma_nic_vpd_name", "adapter"),
          Map.entry("rdma_nic_pf_bdf", "function"),
          Map.entry("rdma_nic_boards", "functions"),
          Map.entry("rdma_nic_ats", "ATS"),
          Map.entry("rdma_dma_bdf", "DMA"),
          Map.entry("gpu_bdf", "GPU"),
          Map.entry("gpu_bdfs", "GPUs"),
          Map.entry("nvme_bdf", "NVMe"),
          Map.entry("numa_node", "NUMA node"));

  enum Action {
    TOPO,
    TOPOLOGY,
    CHECK,
    DUMP
  }

  record Findings(List<Check> checks, List<String> setpci, String kernelArgument) {}

  @Parameters(
      arity = "0..1",
      paramLabel = "topology|check|dump",
      description = "Default: topology.")
  private Action action = Action.TOPOLOGY;

  @Option(
      names = {"-F", "--file"},
      paramLabel = "DUMP",
      description = "Read a dump in place of this machine.")
  private @Nullable Path file;

  @Option(
      names = "--sysfs",
      paramLabel = "DIR",
      defaultValue = "${env:RDMA_TOPO_DEVDIR:-/sys/bus/pci/devices}",
      description = "Default: RDMA_TOPO_DEVDIR, or /sys/bus/pci/devices.")
  private Path sysfs = Path.of("");

  @Option(
      names = "--virt",
      negatable = true,
      description = "Check for virtual machines, or for none. Default: by ATS.")
  private @Nullable Boolean virtualized;

  @Mixin private Report report = new Report();

  @Override
  public Integer call() {
    if (action == Action.DUMP) {
      if (file != null) {
        throw CommandFailure.usage(
            "'topo dump' reads this machine: leave out -F, and redirect its output");
      }
      List<Dump.Entry> entries = PciSysfs.read(sysfs);
      report.print(entries, out -> out.println(Json.GSON.toJson(entries)));
      return 0;
    }
    Topology topology =
        Topology.detect(file == null ? new PciTree(PciSysfs.read(sysfs)) : Dump.read(file));
    if (action == Action.CHECK) {
      return check(topology);
    }
    List<Map<String, Object>> complexes =
        topology.complexes().stream().map(Complex::describe).toList();
    report.print(
        complexes,
        out -> complexes.forEach(complex -> list(out, complexes.indexOf(complex), complex)));
    return 0;
  }

  private int check(Topology topology) {
    boolean virtual = topology.virtualized(virtualized);
    Acs acs = topology.acs(virtual);
    List<Check> checks = new ArrayList<>(acs.checks());
    topology.complexes().forEach(complex -> checks.addAll(complex.checks(virtual)));
    boolean ok = checks.stream().allMatch(Check::ok);
    Findings findings = new Findings(checks, acs.setpciCommands(), acs.kernelArgument());
    report.print(
        findings,
        out -> {
          checks.forEach(check -> out.println((check.ok() ? "OK\t" : "FAIL\t") + check.message()));
          if (!findings.setpci().isEmpty()) {
            out.println("\nTo set ACS until the next boot, run as root:");
            findings.setpci().forEach(command -> out.println("  " + command));
          }
          if (!ok && !findings.kernelArgument().isEmpty()) {
            out.println(
                "\nIOMMU groups are formed at boot. To set ACS before that, give the kernel:");
            out.println("  " + findings.kernelArgument());
          }
        });
    return ok ? 0 : TopoFailure.EXIT_CODE;
  }

  private static void list(PrintWriter out, int index, Map<String, Object> complex) {
    out.println("Complex " + index);
    for (Map.Entry<String, String> label : LABELS) {
      Object value = complex.get(label.getKey());
      if (value != null) {
        (value instanceof List<?> many ? many : List.of(value))
            .forEach(one -> line(out, label.getValue(), one));
      }
    }
    if (complex.get("subsystems") instanceof Map<?, ?> subsystems) {
      subsystems.forEach(
          (address, names) ->
              line(out, String.valueOf(address), String.valueOf(names).replaceAll("^\\{|}$", "")));
    }
  }

  private static void line(PrintWriter out, String label, Object value) {
    out.printf("  %-13s %s%n", label, Text.printable(value.toString()));
  }
}
