package io.rrdma.cli.topo;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An adapter that shares its own switch with a GPU. */
record InlineComplex(SwitchPath path, List<PciFunction> nics) implements Complex {
  static List<InlineComplex> find(PciTree tree) {
    return tree.all(Kind.GPU).stream()
        .flatMap(gpu -> SwitchPath.of(gpu).stream())
        .filter(path -> path.root().kind == Kind.BRIDGE && !path.beside(Kind.NIC).isEmpty())
        .map(path -> new InlineComplex(path, path.beside(Kind.NIC)))
        .toList();
  }

  boolean ats() {
    return nics.getFirst().config.ats();
  }

  @Override
  public Map<String, Object> fields() {
    return Map.of(
        "rdma_nic_pf_bdf",
        nics.getFirst().address,
        "gpu_bdf",
        path.gpu().address,
        "rdma_nic_ats",
        ats());
  }

  @Override
  public List<PciFunction> companions() {
    return List.of(path.gpu());
  }

  @Override
  public Map<PciFunction, String> acs(boolean virtualized) {
    String others = virtualized ? Acs.ISOLATED : Acs.OPEN;
    Map<PciFunction, String> masks =
        new HashMap<>(Map.of(path.toGpu(), others, path.root(), others));
    masks.put(nics.getFirst().above().getFirst(), virtualized ? "1x111x1" : Acs.OPEN);
    return masks;
  }

  @Override
  public List<Check> checks(boolean virtualized) {
    PciFunction nic = nics.getFirst();
    PciFunction gpu = path.gpu();
    String both = "adapter " + nic + " and GPU " + gpu;
    boolean together = Objects.equals(nic.iommuGroup, gpu.iommuGroup);
    String ats = "adapter " + nic + (ats() ? " has ATS" : " has no ATS");
    return List.of(
        Check.of(
            ats() == virtualized,
            ats,
            ats
                + ": switch it "
                + (virtualized ? "on" : "off")
                + " in its firmware (mlxconfig ATS_ENABLED)"),
        virtualized
            ? Check.of(
                !together && nic.iommuGroup != null && gpu.iommuGroup != null,
                both + " have separate IOMMU groups",
                both + " need separate IOMMU groups: switch the IOMMU on")
            : Check.of(
                together,
                both + " are not parted by the IOMMU",
                both + " are in different IOMMU groups, and must share one"));
  }
}
