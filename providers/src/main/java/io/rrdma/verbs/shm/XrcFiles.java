package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;

/**
 * XRC's objects belong to no one process, so each reference to one is a file in its holder's part
 * of the directory, and goes when the holder does. Any thread may call.
 *
 * <pre>
 * xrcd_DOMAIN_n             a reference to a domain
 * xrcr_NUMBER_DOMAIN_n      a reference to a receiver: a hard link to its state
 * xrcq_NUMBER_DOMAIN_PORT   a shared queue, and the port that has it
 * </pre>
 */
final class XrcFiles {
  static final String DOMAIN = "xrcd_";
  static final String RECEIVER = "xrcr_";
  static final String QUEUE = "xrcq_";

  private static final SecureRandom RANDOM = new SecureRandom();

  private XrcFiles() {}

  /** The files of living processes whose names start so. */
  static List<Path> find(Directory directory, String prefix) {
    Sweeper.sweep(directory);
    return directory.findInProcesses(prefix);
  }

  /** One of the fields of a file's name, counted from 0. */
  static String field(Path file, int index) {
    return file.getFileName().toString().split("_", -1)[index];
  }

  /** Makes an empty file with a number that no other of its kind has. */
  static Path createNumbered(Workspace workspace, String kind, String rest) {
    Directory directory = workspace.directory;
    while (true) {
      String prefix = kind + RANDOM.nextInt(Layout.FIRST_XRC_NUMBER, 0xff_ffff) + "_";
      try {
        Path file = Files.createFile(workspace.file(prefix + rest));
        if (directory.findInProcesses(prefix).size() == 1) {
          return directory.access().share(file);
        }
        Directory.remove(file);
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }

  static RdmaException failure(IOException cause) {
    return new RdmaException(
        Reason.ENVIRONMENT,
        "An XRC file cannot be used (" + cause + "): check its rights and the free space",
        cause);
  }
}
