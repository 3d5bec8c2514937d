package io.rrdma.cli.topo;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** All PCI functions of a system, linked. */
final class PciTree {
  /** A path takes a bus number for each level. */
  private static final int MAX_DEPTH = 256;

  private final Map<String, PciFunction> functions = new TreeMap<>();

  PciTree(List<Dump.Entry> entries) {
    for (Dump.Entry entry : entries) {
      if (entry == null) {
        throw new IllegalArgumentException("it lists null in place of a function");
      }
      PciFunction function = new PciFunction(entry);
      if (functions.put(function.address, function) != null) {
        throw new IllegalArgumentException("it lists " + function + " twice");
      }
    }
    for (PciFunction function : functions.values()) {
      function.parent =
          function.parentAddress == null ? null : functions.get(function.parentAddress);
      if (function.parent != null) {
        function.parent.children.add(function);
      }
    }
    for (PciFunction function : functions.values()) {
      int depth = 0;
      for (PciFunction port = function.parent; port != null; port = port.parent) {
        if (++depth > MAX_DEPTH) {
          throw new IllegalArgumentException("the ports above " + function + " form a loop");
        }
      }
    }
  }

  /** The functions of these kinds, by address. */
  List<PciFunction> all(Kind... kinds) {
    return functions.values().stream()
        .filter(function -> List.of(kinds).contains(function.kind))
        .toList();
  }
}
