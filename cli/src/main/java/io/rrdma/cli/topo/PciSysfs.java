package io.rrdma.cli.topo;

import io.rrdma.cli.console.Console;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the PCI functions of a running system. */
final class PciSysfs {
  private static final List<String> SUBSYSTEMS = List.of("drm", "infiniband", "net", "nvme");

  private PciSysfs() {}

  static List<Dump.Entry> read(Path devices) {
    try {
      List<Dump.Entry> entries = new ArrayList<>();
      for (String name : names(devices)) {
        Path function = devices.resolve(name);
        String modalias = Files.readString(function.resolve("modalias")).strip();
        if (Kind.of(modalias) != Kind.CHIPSET) {
          entries.add(entry(function, modalias));
        }
      }
      return entries;
    } catch (AccessDeniedException e) {
      throw TopoFailure.of("Only root may read all of " + e.getFile() + ": run this with sudo");
    } catch (IOException e) {
      throw TopoFailure.of("Cannot read the PCI devices: " + Console.describe(e));
    } catch (NumberFormatException e) {
      throw TopoFailure.of(
          "Cannot read the PCI devices: " + devices + " has text where a number belongs");
    }
  }

  private static Dump.Entry entry(Path function, String modalias) throws IOException {
    Path config = function.resolve("config");
    byte[] space = Files.readAllBytes(config);
    if (space.length < Files.size(config)) {
      // Other users silently get only the first 64 bytes, which would look like a lack of ACS.
      throw new AccessDeniedException(config.toString());
    }
    Map<String, List<String>> subsystems = new TreeMap<>();
    for (String subsystem : SUBSYSTEMS) {
      if (Files.isDirectory(function.resolve(subsystem))) {
        subsystems.put(subsystem, names(function.resolve(subsystem)));
      }
    }
    Path vpd = function.resolve("vpd");
    Path group = function.resolve("iommu_group");
    Path node = function.resolve("numa_node");
    return new Dump.Entry(
        function.toRealPath().toString(),
        modalias,
        Dump.pack(space),
        Kind.of(modalias).hasVpd() && Files.exists(vpd) ? Dump.pack(Files.readAllBytes(vpd)) : null,
        Files.isSymbolicLink(group)
            ? Integer.valueOf(Files.readSymbolicLink(group).getFileName().toString())
            : null,
        Files.exists(node) ? Integer.valueOf(Files.readString(node).strip()) : null,
        subsystems);
  }

  private static List<String> names(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
