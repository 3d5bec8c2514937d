package io.rrdma.verbs.shm;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Multicast. A group is a directory with an empty file for each port that has a member. */
final class Groups {
  private final Port port;
  private final Map<Gid, List<SoftQueuePair>> members = new HashMap<>();

  Groups(Port port) {
    this.port = port;
  }

  void setMember(Gid group, SoftQueuePair queuePair, boolean member) {
    Path entry = port.directory.group(group).resolve(port.address.toString());
    if (member) {
      if (!members.containsKey(group)) {
        port.workspace.restore();
        enter(entry);
        port.upkeep.keep(entry, () -> enter(entry));
      }
      members.computeIfAbsent(group, _ -> new ArrayList<>()).add(queuePair);
    } else if (members(group).remove(queuePair) && members(group).isEmpty()) {
      members.remove(group);
      port.upkeep.forget(entry);
      Directory.remove(entry);
      Directory.remove(port.directory.group(group));
    }
  }

  /** This port's members. */
  List<SoftQueuePair> members(Gid group) {
    return members.getOrDefault(group, List.of());
  }

  /** The ports that have members now. */
  List<PortAddress> ports(Gid group) {
    return Directory.list(port.directory.group(group)).stream()
        .map(entry -> PortAddress.parse(entry.getFileName().toString()))
        .filter(Objects::nonNull)
        .toList();
  }

  private void enter(Path entry) {
    // The last member of another port may remove the directory between these two steps.
    for (int attempt = 0; ; attempt++) {
      try {
        port.directory.ensure(Objects.requireNonNull(entry.getParent()));
        Files.createFile(entry);
        return;
      } catch (IOException e) {
        if (attempt == 8) {
          throw new RdmaException(
              Reason.ENVIRONMENT, "Cannot join a group (" + e + "): check the shm directory", e);
        }
      }
    }
  }
}
