package io.rrdma.cli.qualify;

import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cli.doctor.DevicePath;
import io.rrdma.cli.doctor.HostChecks;
import io.rrdma.cli.doctor.Version;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a reader of a bug report must know about one end.
 *
 * @param lockedMemory the limit in bytes, or {@code unlimited}
 * @param settings those of the transport that were given; the others have their defaults
 * @param path null on a software engine, or for the reason in {@code pathProblem}
 */
record EndFacts(
    List<String> versions,
    String kernel,
    int processors,
    String lockedMemory,
    Map<String, String> settings,
    @Nullable DevicePath path,
    @Nullable String pathProblem) {

  EndFacts {
    versions = List.copyOf(versions);
    Objects.requireNonNull(settings, "settings");
  }

  /** This end, with the device that {@code path} finds if the engine has one. */
  static EndFacts here(TransportOptions options, boolean rdma, Supplier<DevicePath> path) {
    DevicePath found = null;
    String problem = null;
    try {
      found = rdma ? path.get() : null;
    } catch (RdmaException | IllegalArgumentException e) {
      problem = e.getMessage();
    }
    return new EndFacts(
        List.of(new Version().getVersion()),
        Stream.of("os.name", "os.version", "os.arch")
            .map(System::getProperty)
            .collect(Collectors.joining(" ")),
        Runtime.getRuntime().availableProcessors(),
        lockedMemoryLimit(),
        options.given(),
        found,
        problem);
  }

  private static String lockedMemoryLimit() {
    try {
      return HostChecks.field(Path.of("/proc/self/limits"), "Max locked memory");
    } catch (IOException e) {
      return Console.describe(e);
    }
  }
}
