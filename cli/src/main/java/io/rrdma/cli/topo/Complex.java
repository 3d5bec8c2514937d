package io.rrdma.cli.topo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** GPUs and the adapter functions that serve them. */
interface Complex {
  /** The adapter's functions, by address. */
  List<PciFunction> nics();

  /** The keys of {@code rdma_topo}'s JSON that are peculiar to this kind of system. */
  Map<String, Object> fields();

  /** The other functions whose device names are listed. */
  List<PciFunction> companions();

  /** The ACS masks that this complex needs on its own ports. */
  Map<PciFunction, String> acs(boolean virtualized);

  /** The checks beyond ACS. */
  List<Check> checks(boolean virtualized);

  default Map<String, Object> describe() {
    Map<String, Object> description = new TreeMap<>(fields());
    PciFunction nic = nics().getFirst();
    if (nic.numaNode != null) {
      description.put("numa_node", nic.numaNode);
    }
    String name = nic.vpd.name();
    if (name != null && !name.isEmpty()) {
      description.put("rdma_nic_vpd_name", name);
    }
    Map<String, Object> subsystems = new TreeMap<>();
    List<PciFunction> members = new ArrayList<>(nics());
    members.addAll(companions());
    members.stream()
        .filter(member -> !member.subsystems.isEmpty())
        .forEach(member -> subsystems.put(member.address, member.subsystems));
    description.put("subsystems", subsystems);
    return description;
  }
}
