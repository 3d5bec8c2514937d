package io.rrdma.verbs.shm;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Removes what dead processes left. A process is alive while it holds its lock file. Closing any
 * descriptor of a file drops a process's locks on it, so this never opens the process's own.
 */
final class Sweeper {
  /** Locks of another copy of this library in the same JVM, which must not be closed. */
  private static final Map<Path, FileChannel> NEIGHBOURS = new HashMap<>();

  private static final Set<String> OWN = new HashSet<>();

  private Sweeper() {}

  static synchronized void setOwn(Path processDirectory, boolean own) {
    String name = processDirectory.getFileName().toString();
    var _ = own ? OWN.add(name) : OWN.remove(name);
  }

  static synchronized void sweep(Directory directory) {
    Set<Path> dead = new HashSet<>();
    List<Path> entries = Directory.list(directory.root());
    for (Path entry : entries) {
      String name = entry.getFileName().toString();
      if (name.matches(Directory.PROCESS_PREFIX + "[0-9a-f]{16}")
          && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)
          && !OWN.contains(name)
          && removeIfDead(entry)) {
        dead.add(entry);
      }
    }
    for (Path entry : entries) {
      String name = entry.getFileName().toString();
      if ((name.startsWith(Directory.NAME_PREFIX) || name.startsWith(Directory.GROUP_PREFIX))
          && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
        for (Path claim : Directory.list(entry)) {
          PortAddress owner = PortAddress.parse(claim.getFileName().toString());
          Path home = owner == null ? null : directory.process(owner.process());
          if (home != null && (dead.contains(home) || Files.notExists(home))) {
            Directory.remove(claim);
          }
        }
        Directory.remove(entry);
      }
    }
  }

  static void removeTree(Path path) {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      Directory.list(path).forEach(Sweeper::removeTree);
    }
    Directory.remove(path);
  }

  private static boolean removeIfDead(Path home) {
    if (NEIGHBOURS.containsKey(home)) {
      return false;
    }
    try {
      FileChannel file =
          FileChannel.open(
              home.resolve(Directory.LOCK),
              StandardOpenOption.CREATE,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE);
      try {
        // Shared, so that two sweepers do not take each other for the owner.
        boolean dead = file.tryLock(0, 1, true) != null;
        if (dead) {
          removeTree(home);
        }
        return dead;
      } catch (OverlappingFileLockException e) {
        NEIGHBOURS.put(home, file);
        return false;
      } finally {
        if (!NEIGHBOURS.containsKey(home)) {
          file.close();
        }
      }
    } catch (IOException e) {
      return false; // Gone already, or another user's.
    }
  }
}
