package io.rrdma.cli.topo;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The complexes of a system, which are all of one kind, by their first adapter function. */
record Topology(PciTree tree, List<Complex> complexes) {
  static Topology detect(PciTree tree) {
    List<Complex> found = new ArrayList<>();
    if (!tree.all(Kind.DMA).isEmpty()) {
      tree.all(Kind.DMA).forEach(dma -> found.add(DmaComplex.of(tree, dma)));
    } else if (tree.all(Kind.GPU).stream()
        .anyMatch(gpu -> gpu.parent != null && gpu.parent.isRootPort())) {
      found.addAll(NumaComplex.find(tree));
    } else {
      found.addAll(InlineComplex.find(tree));
    }
    if (found.isEmpty()) {
      throw TopoFailure.of(
          "No supported topology detected: this is for NVIDIA GPUs with ConnectX adapters");
    }
    found.sort(Comparator.comparing(complex -> complex.nics().getFirst()));
    return new Topology(tree, found);
  }

  /** Only inline systems have a choice, which by default follows their adapters' ATS. */
  boolean virtualized(@Nullable Boolean chosen) {
    if (!(complexes.getFirst() instanceof InlineComplex first)) {
      if (chosen != null) {
        throw TopoFailure.of(
            "--virt and --no-virt are only for systems whose GPUs sit behind their adapters' switches");
      }
      return true;
    }
    if (chosen != null) {
      return chosen;
    }
    if (complexes.stream().anyMatch(complex -> ((InlineComplex) complex).ats() != first.ats())) {
      throw TopoFailure.of(
          "Only some adapters have ATS: say which is meant with --virt or --no-virt");
    }
    return first.ats();
  }

  Acs acs(boolean virtualized) {
    SortedMap<PciFunction, String> masks = new TreeMap<>();
    for (PciFunction port :
        tree.all(Kind.CONNECTX_SWITCH, Kind.BLUEFIELD_SWITCH, Kind.GRACE_ROOT, Kind.VERA_ROOT)) {
      if (port.config.acs() != null) {
        masks.put(
            port,
            !virtualized
                ? Acs.OPEN
                : port.kind == Kind.VERA_ROOT ? Acs.ISOLATED_ON_VERA : Acs.ISOLATED);
      }
    }
    complexes.forEach(complex -> masks.putAll(complex.acs(virtualized)));
    return new Acs(masks);
  }
}
