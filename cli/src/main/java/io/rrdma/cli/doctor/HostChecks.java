package io.rrdma.cli.doctor;

import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.Sizes;
import io.rrdma.verbs.ffi.Library;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.DirectBuffer;

/** The JVM, the libraries and the limits of this process. */
public final class HostChecks {
  private static final long LOCKED_BYTES = 8 << 20;
  private static final long SHM_BYTES = 32 << 20;
  private static final int CAP_IPC_LOCK = 14;

  private HostChecks() {}

  static Finding jdk() {
    return Finding.ok(
        "Java",
        System.getProperty("java.vendor")
            + " "
            + Runtime.version()
            + " in "
            + System.getProperty("java.home"));
  }

  static Finding exportsFlag() {
    return Object.class.getModule().isExported("jdk.internal.misc", DirectBuffer.class.getModule())
        ? Finding.ok("--add-exports", "set")
        : Finding.fail(
            "--add-exports",
            "Agrona's buffers cannot work",
            "Start Java with --add-exports java.base/jdk.internal.misc=ALL-UNNAMED");
  }

  static Finding nativeAccessFlag() {
    return HostChecks.class.getModule().isNativeAccessEnabled()
        ? Finding.ok("--enable-native-access", "set")
        : Finding.warn(
            "--enable-native-access",
            "regions and rdma:// make the JVM print a warning",
            "Start Java with --enable-native-access=ALL-UNNAMED");
  }

  /** Loads a library, and finds its file by one of its functions. */
  static Finding library(String name, String function, String user, String debianPackages)
      throws IOException {
    Library library = new Library(name, debianPackages, "rdma-core");
    return library.has(function)
        ? Finding.ok(name, library.fileOf(function).toString())
        : Finding.warn(
            name,
            "not found; only " + user + " needs it",
            "Install rdma-core (Debian: apt-get install " + debianPackages + ")");
  }

  /** Takes the directory of a process under {@code /proc}. */
  static Finding lockedMemory(Path process) throws IOException {
    String limit = field(process.resolve("limits"), "Max locked memory");
    if (limit.equals("unlimited")) {
      return Finding.ok("locked memory", "unlimited");
    }
    String size = Sizes.format(Long.parseLong(limit));
    if (((Long.parseUnsignedLong(field(process.resolve("status"), "CapEff:"), 16) >>> CAP_IPC_LOCK)
            & 1)
        != 0) {
      return Finding.ok("locked memory", size + ", which CAP_IPC_LOCK lifts");
    }
    return Long.parseLong(limit) >= LOCKED_BYTES
        ? Finding.ok(
            "locked memory",
            size + ": enough for 16 adapter connections; regions and more connections need more")
        : Finding.warn(
            "locked memory",
            size + ": adapters need at least 8 MiB",
            "Raise it: ulimit -l unlimited, LimitMEMLOCK=infinity for systemd, or --ulimit memlock=-1 for Docker");
  }

  static Finding sharedMemory(Path directory) {
    String subject = directory.toString();
    String remedy =
        "Give it room (Docker: --shm-size 256m), or set rrdma.transport.shmDirectory to another tmpfs";
    try {
      FileStore store = Files.getFileStore(directory);
      String detail = Sizes.format(store.getUsableSpace()) + " free on " + store.type();
      if (!Files.isWritable(directory)) {
        return Finding.warn(
            subject,
            "not writable, so shm:// cannot use it",
            "Set rrdma.transport.shmDirectory to a tmpfs that is");
      }
      return store.getUsableSpace() >= SHM_BYTES
          ? Finding.ok(subject, detail)
          : Finding.warn(subject, "only " + detail, remedy);
    } catch (IOException e) {
      return Finding.warn(
          subject, Console.describe(e), "Mount a tmpfs there, or set rrdma.transport.shmDirectory");
    }
  }

  /** The first word after a label, in a file such as {@code /proc/self/status}. */
  public static String field(Path file, String label) throws IOException {
    return Files.readAllLines(file, StandardCharsets.ISO_8859_1).stream()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()).strip().split("\\s+", 2)[0])
        .findFirst()
        .orElseThrow(() -> new IOException(file + " has no line '" + label + "'"));
  }
}
