package io.rrdma.verbs.shm;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** The directory in which ports meet, and the names of the files in it. Any thread may call. */
record Directory(Path root, DirectoryAccess access) {
  static final String PROCESS_PREFIX = "p-";
  static final String NAME_PREFIX = "name-";
  static final String GROUP_PREFIX = "group-";
  static final String LOCK = "lock";

  /** Linux takes 107 bytes for a socket's path, and the part below the root needs up to 30. */
  private static final int MAX_ROOT_BYTES = 76;

  /** Opens the chosen directory or else the user's own, and makes it if it is missing. */
  static Directory open(EngineOptions options) {
    Path root = options.shmDirectory();
    DirectoryAccess access;
    try {
      access = DirectoryAccess.of(options.shmGroup());
      if (root == null) {
        // Anyone can make a name in /dev/shm, so a link there is not followed.
        root =
            Path.of("/dev/shm")
                .toRealPath()
                .resolve("rrdma-" + Integer.toUnsignedString(access.user()));
        access.make(root);
      } else {
        access.make(root.toAbsolutePath());
        root = root.toRealPath();
      }
      access.check(root);
    } catch (IOException | UnsupportedOperationException e) {
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "Cannot use the shm directory (" + e + "): choose a writable one on a Linux tmpfs",
          e);
    }
    if (root.toString().getBytes(StandardCharsets.UTF_8).length > MAX_ROOT_BYTES) {
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "The shm directory %s is too long for a socket's path: choose one of at most %d bytes"
              .formatted(root, MAX_ROOT_BYTES));
    }
    return new Directory(root, access);
  }

  /** Makes a directory in the root, unless it is there. */
  Path ensure(Path child) throws IOException {
    return Files.isDirectory(child) ? child : access.share(Files.createDirectory(child));
  }

  /** Makes and maps a file of zeros that peers may open, or leaves none. */
  Mapping create(Path file, long bytes) throws IOException {
    Mapping mapping = Mapping.create(file, bytes);
    try {
      access.share(file);
      return mapping;
    } catch (IOException e) {
      mapping.close();
      remove(file);
      throw e;
    }
  }

  /** The entries of a directory, which another process may be removing. */
  static List<Path> list(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of();
    }
  }

  /** Removes a file or an empty directory, if it can. What stays is left to the next sweep. */
  static void remove(Path path) {
    var _ = path.toFile().delete();
  }

  Path process(long id) {
    return root.resolve(PROCESS_PREFIX + HexFormat.of().toHexDigits(id));
  }

  Path name(String name) {
    return root.resolve(NAME_PREFIX + name);
  }

  Path claim(String name, PortAddress port) {
    return name(name).resolve(port.toString());
  }

  Path group(Gid group) {
    return root.resolve(GROUP_PREFIX + group.toString().replace(":", ""));
  }

  /** The files of every process whose names start so. Sweep first to leave out the dead. */
  List<Path> findInProcesses(String prefix) {
    return list(root).stream()
        .filter(home -> home.getFileName().toString().startsWith(PROCESS_PREFIX))
        .flatMap(home -> list(home).stream())
        .filter(file -> file.getFileName().toString().startsWith(prefix))
        .toList();
  }

  Path socket(PortAddress port) {
    return process(port.process()).resolve("s" + port.port());
  }

  Path keys(PortAddress port) {
    return process(port.process()).resolve("keys-" + port.port());
  }

  Path note(PortAddress port, int number) {
    return process(port.process()).resolve("file-" + port.port() + "-" + number);
  }

  Path rings(long process, int number) {
    return process(process).resolve("rings-" + number);
  }

  Path pool(long process, int number) {
    return process(process).resolve("pool-" + number);
  }

  Path memory(long process, int number) {
    return process(process).resolve("memory-" + number);
  }
}
