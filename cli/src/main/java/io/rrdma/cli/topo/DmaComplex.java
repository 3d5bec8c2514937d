package io.rrdma.cli.topo;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An adapter whose separate DMA function shares a switch with a GPU. */
record DmaComplex(SwitchPath path, PciFunction dma, List<PciFunction> nics, List<PciFunction> nvmes)
    implements Complex {
  /** Two switches with five ports in all, the DMA function and the GPU. */
  private static final int FUNCTIONS_BELOW_ROOT = 7;

  static DmaComplex of(PciTree tree, PciFunction dma) {
    SwitchPath path =
        tree.all(Kind.GPU).stream()
            .flatMap(gpu -> SwitchPath.of(gpu).stream())
            .filter(
                found ->
                    found.root().kind == Kind.GRACE_ROOT
                        && found.beside(Kind.DMA).contains(dma)
                        && found.root().below().count() == FUNCTIONS_BELOW_ROOT)
            .findFirst()
            .orElseThrow(
                () ->
                    TopoFailure.of(
                        "The DMA function "
                            + dma
                            + " is not alone with one GPU below a Grace root port"));
    String uuid = dma.vpd.uuid();
    List<PciFunction> nics =
        tree.all(Kind.NIC).stream()
            .filter(nic -> uuid != null && uuid.equals(nic.vpd.uuid()))
            .toList();
    if (nics.isEmpty()) {
      throw TopoFailure.of(
          "No adapter's VPD has the V3 identifier of the DMA function "
              + dma
              + ": its VPD may be damaged");
    }
    List<PciFunction> above = nics.getFirst().above();
    return new DmaComplex(
        path,
        dma,
        nics,
        above.isEmpty()
            ? List.of()
            : above
                .getLast()
                .below()
                .filter(function -> function.kind == Kind.NVME)
                .sorted()
                .toList());
  }

  @Override
  public Map<String, Object> fields() {
    Map<String, Object> fields =
        new HashMap<>(
            Map.of(
                "rdma_nic_pf_bdf",
                nics.getFirst().address,
                "rdma_dma_bdf",
                dma.address,
                "gpu_bdf",
                path.gpu().address));
    if (!nvmes.isEmpty()) {
      fields.put("nvme_bdf", nvmes.getFirst().address);
    }
    return fields;
  }

  @Override
  public List<PciFunction> companions() {
    List<PciFunction> companions = new ArrayList<>(nvmes);
    companions.addAll(List.of(dma, path.gpu()));
    return companions;
  }

  @Override
  public Map<PciFunction, String> acs(boolean virtualized) {
    return Map.of(
        dma.above().getFirst(), "xx110x1", path.toGpu(), "xx101x1", path.root(), "xx111x0");
  }

  @Override
  public List<Check> checks(boolean virtualized) {
    String both = "DMA function " + dma + " and GPU " + path.gpu();
    return List.of(
        Check.of(
            Objects.equals(dma.iommuGroup, path.gpu().iommuGroup),
            both + " share an IOMMU group",
            both + " are in different IOMMU groups, and must share one"));
  }
}
