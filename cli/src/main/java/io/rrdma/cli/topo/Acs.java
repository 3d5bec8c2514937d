package io.rrdma.cli.topo;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.stream.Collectors;

/**
 * The ACS setting that each port needs, as the kernel's masks: seven characters, bit 6 first, where
 * {@code x} keeps a bit.
 */
record Acs(SortedMap<PciFunction, String> masks) {
  static final String ISOLATED = "xx111x1";
  static final String ISOLATED_ON_VERA = "xx101x1";
  static final String OPEN = "xx000x0";

  List<Check> checks() {
    return masks.entrySet().stream().map(port -> check(port.getKey(), port.getValue())).toList();
  }

  /** The commands that mend the running system. */
  List<String> setpciCommands() {
    List<String> commands = new ArrayList<>();
    masks.forEach(
        (port, mask) -> {
          Integer now = port.config.acs();
          if (now != null && apply(mask, now) != now) {
            commands.add("setpci -r -s %s ECAP_ACS+0x6.w=%04x".formatted(port, apply(mask, now)));
          }
        });
    return commands;
  }

  /** The argument that mends it from boot on, or empty if the kernel's own settings are right. */
  String kernelArgument() {
    String ports =
        masks.entrySet().stream()
            .filter(port -> !port.getValue().equals(ISOLATED) && port.getKey().config.acs() != null)
            .map(port -> port.getValue() + "@" + port.getKey())
            .collect(Collectors.joining(";"));
    return ports.isEmpty() ? "" : "pci=config_acs=\"" + ports + "\"";
  }

  private static Check check(PciFunction port, String mask) {
    Integer now = port.config.acs();
    if (now == null) {
      return Check.of(
          mask.equals(OPEN),
          "port " + port + " has no ACS, and needs none",
          "port " + port + " has no ACS, but needs " + mask);
    }
    String state =
        "port %s has ACS %s"
            .formatted(port, Integer.toBinaryString((now & 0x7F) | 0x80).substring(1));
    return Check.of(
        apply(mask, now) == now, state + ", which fits " + mask, state + ", but needs " + mask);
  }

  private static int apply(String mask, int control) {
    int set = Integer.parseInt(mask.replace('x', '0'), 2);
    int kept = Integer.parseInt(mask.replace('1', '0').replace('x', '1'), 2) | ~0x7F;
    return (control & kept) | set;
  }
}
