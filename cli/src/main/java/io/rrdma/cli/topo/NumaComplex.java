package io.rrdma.cli.topo;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The GPUs and adapters of one NUMA node, which meet only in the processor. */
record NumaComplex(PciTree tree, List<PciFunction> gpus, List<PciFunction> nics)
    implements Complex {
  static List<NumaComplex> find(PciTree tree) {
    List<NumaComplex> found = new ArrayList<>();
    for (List<PciFunction> node :
        group(tree.all(Kind.GPU, Kind.NIC), function -> String.valueOf(function.numaNode))) {
      List<PciFunction> gpus = node.stream().filter(function -> function.kind == Kind.GPU).toList();
      List<PciFunction> nics = node.stream().filter(function -> function.kind == Kind.NIC).toList();
      if (gpus.isEmpty() || nics.isEmpty()) {
        throw TopoFailure.of(
            "The NUMA node of "
                + node.getFirst()
                + " has no "
                + (gpus.isEmpty() ? "GPU" : "ConnectX adapter")
                + ": each node needs both");
      }
      found.add(new NumaComplex(tree, gpus, nics));
    }
    return found;
  }

  @Override
  public Map<String, Object> fields() {
    if (nics.size() == 1) {
      return Map.of(
          "gpu_bdfs",
          addresses(gpus),
          "rdma_nic_pf_bdf",
          nics.getFirst().address,
          "rdma_nic_ats",
          nics.getFirst().config.ats());
    }
    return Map.of(
        "gpu_bdfs",
        addresses(gpus),
        "rdma_nic_boards",
        group(nics, Board::serial).stream().map(Board::of).toList());
  }

  @Override
  public List<PciFunction> companions() {
    return gpus;
  }

  @Override
  public Map<PciFunction, String> acs(boolean virtualized) {
    return Map.of();
  }

  @Override
  public List<Check> checks(boolean virtualized) {
    List<Check> checks = new ArrayList<>();
    for (PciFunction nic : nics) {
      checks.add(
          Check.of(
              !nic.config.ats(),
              "adapter " + nic + " has no ATS",
              "adapter "
                  + nic
                  + " has ATS: switch it off in its firmware (mlxconfig ATS_ENABLED)"));
    }
    List<PciFunction> all = tree.all(Kind.GPU, Kind.NIC);
    for (PciFunction function : Stream.concat(nics.stream(), gpus.stream()).toList()) {
      boolean alone =
          function.iommuGroup != null
              && all.stream()
                      .filter(other -> Objects.equals(other.iommuGroup, function.iommuGroup))
                      .count()
                  == 1;
      checks.add(
          Check.of(
              alone,
              function + " has an IOMMU group of its own",
              function + " needs an IOMMU group of its own"));
    }
    return checks;
  }

  private static List<String> addresses(List<PciFunction> functions) {
    return functions.stream().map(function -> function.address).toList();
  }

  private static List<List<PciFunction>> group(
      List<PciFunction> functions, Function<PciFunction, String> key) {
    return List.copyOf(
        functions.stream().collect(groupingBy(key, LinkedHashMap::new, toList())).values());
  }

  record Board(String boardSn, List<Nic> nics) {
    static String serial(PciFunction nic) {
      return Objects.requireNonNullElse(nic.vpd.serial(), "UNKNOWN");
    }

    static Board of(List<PciFunction> functions) {
      return new Board(
          serial(functions.getFirst()),
          group(functions, function -> String.valueOf(function.parentAddress)).stream()
              .map(
                  nic ->
                      new Nic(
                          nic.getFirst().parentAddress,
                          nic.getFirst().config.ats(),
                          addresses(nic)))
              .toList());
    }

    @Override
    public String toString() {
      return "board " + boardSn + ": " + nics.stream().map(Nic::pfBdfs).toList();
    }
  }

  record Nic(@Nullable String parentBdf, boolean ats, List<String> pfBdfs) {}
}
