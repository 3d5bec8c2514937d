package io.rrdma.verbs.shm;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.soft.QueuePairContext;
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
  private final Directory directory;
  private final Map<Gid, List<QueuePairContext>> members = new HashMap<>();

  Groups(Port port) {
    this.port = port;
    directory = port.directory;
  }

  void setMember(Gid group, QueuePairContext queuePair, boolean member) {
    Path entry = directory.group(group).resolve(port.address.toString());
    if (member) {
      if (!members.containsKey(group)) {
        port.workspace.restore();
        enter(entry);
        port.keep(entry, () -> enter(entry));
      }
      members.computeIfAbsent(group, _ -> new ArrayList<>()).add(queuePair);
    } else if (members(group).remove(queuePair) && members(group).isEmpty()) {
      members.remove(group);
      port.withdraw(entry);
    }
  }

  /** This port's members. */
  List<QueuePairContext> members(Gid group) {
    return members.getOrDefault(group, List.of());
  }

  /** The ports that have members now. */
  List<PortAddress> ports(Gid group) {
    return Directory.list(directory.group(group)).stream()
        .map(entry -> PortAddress.parse(entry.getFileName().toString()))
        .filter(Objects::nonNull)
        .toList();
  }

  private void enter(Path entry) {
    // The last member of another port may remove the directory between these two steps.
    for (int attempt = 0; ; attempt++) {
      try {
        directory.ensure(Objects.requireNonNull(entry.getParent()));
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
