package io.rrdma.cli.topo;

import java.util.List;
import java.util.Optional;

/**
 * A GPU below two ConnectX switches, the upper of which it shares with an adapter.
 *
 * @param shared the upper switch's upstream port
 * @param toGpu its downstream port towards the GPU
 */
record SwitchPath(PciFunction root, PciFunction shared, PciFunction toGpu, PciFunction gpu) {
  static Optional<SwitchPath> of(PciFunction gpu) {
    List<PciFunction> above = gpu.above();
    boolean fits =
        above.size() >= 5
            && above.get(4).isRootPort()
            && above.subList(0, 4).stream().allMatch(port -> port.kind == Kind.CONNECTX_SWITCH);
    return fits
        ? Optional.of(new SwitchPath(above.get(4), above.get(3), above.get(2), gpu))
        : Optional.empty();
  }

  /** The functions of that kind directly on the shared switch's downstream ports. */
  List<PciFunction> beside(Kind kind) {
    return shared.children.stream()
        .flatMap(port -> port.children.stream())
        .filter(function -> function.kind == kind)
        .sorted()
        .toList();
  }
}
