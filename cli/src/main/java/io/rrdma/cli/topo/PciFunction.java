package io.rrdma.cli.topo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node of the PCI tree. */
final class PciFunction implements Comparable<PciFunction> {
  /** Only text of this form reaches the printed commands. */
  private static final Pattern ADDRESS =
      Pattern.compile("[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-9a-f]");

  final String address;
  final @Nullable String parentAddress;
  final Kind kind;
  final ConfigSpace config;
  final Vpd vpd;
  final @Nullable Integer iommuGroup;
  final @Nullable Integer numaNode;
  final Map<String, List<String>> subsystems;
  final List<PciFunction> children = new ArrayList<>();
  @Nullable PciFunction parent;

  PciFunction(Dump.Entry entry) {
    String[] path = required(entry.realpath(), "realpath").replaceFirst("/+$", "").split("/", -1);
    address = path[path.length - 1];
    if (!ADDRESS.matcher(address).matches()) {
      throw new IllegalArgumentException(
          "the realpath '" + entry.realpath() + "' does not end in a PCI address");
    }
    parentAddress =
        path.length > 1 && ADDRESS.matcher(path[path.length - 2]).matches()
            ? path[path.length - 2]
            : null;
    kind = Kind.of(required(entry.modalias(), "modalias"));
    config =
        ConfigSpace.parse(
            Dump.unpack(required(entry.config(), "config"), "the config of " + address));
    vpd =
        Vpd.parse(
            entry.vpd() == null || !kind.hasVpd()
                ? new byte[0]
                : Dump.unpack(entry.vpd(), "the vpd of " + address));
    iommuGroup = entry.iommuGroup();
    numaNode = entry.numaNode();
    subsystems = entry.subsystems() == null ? Map.of() : entry.subsystems();
  }

  /** The ports above this function, nearest first. */
  List<PciFunction> above() {
    return Stream.iterate(parent, Objects::nonNull, port -> Objects.requireNonNull(port).parent)
        .map(Objects::requireNonNull)
        .toList();
  }

  Stream<PciFunction> below() {
    return children.stream().flatMap(child -> Stream.concat(Stream.of(child), child.below()));
  }

  boolean isRootPort() {
    return kind == Kind.GRACE_ROOT
        || kind == Kind.VERA_ROOT
        || (kind == Kind.BRIDGE && parentAddress == null);
  }

  @Override
  public int compareTo(PciFunction other) {
    return address.compareTo(other.address);
  }

  @Override
  public String toString() {
    return address;
  }

  private static String required(@Nullable String value, String key) {
    if (value == null) {
      throw new IllegalArgumentException("a function lacks the key '" + key + "'");
    }
    return value;
  }
}
