package io.rrdma.bench.harness;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Seconds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** A mixin with the options that say where contestants run, and how long they may warm up. */
public final class Placement {
  @Option(
      names = "--cores",
      split = ",",
      paramLabel = "N",
      description = "The server's core and the client's. Default: the last two that are allowed.")
  private List<Integer> cores = List.of();

  @Option(
      names = "--host",
      paramLabel = "IP",
      description = "The local address that iwarp and rdma listen on. Default: ${DEFAULT-VALUE}.")
  private String host = "127.0.0.1";

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The longest warm-up. It ends sooner once the compilers rest. Default: 45s.")
  private Duration warmUp = Duration.ofSeconds(45);

  public String host() {
    return host.contains(":") && !host.contains("[") ? "[" + host.strip() + "]" : host.strip();
  }

  public Duration warmUp() {
    return warmUp;
  }

  /** The server's core, then the client's. */
  public List<Integer> cores() throws IOException {
    List<Integer> allowed = allowedCores();
    if (cores.isEmpty()) {
      return List.of(allowed.get(Math.max(0, allowed.size() - 2)), allowed.getLast());
    }
    if (cores.size() != 2 || !allowed.containsAll(cores)) {
      throw CommandFailure.usage("--cores takes two of " + allowed + ", as in --cores 0,1");
    }
    return cores;
  }

  private static List<Integer> allowedCores() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("Cpus_allowed_list:"))
        .flatMap(line -> Stream.of(line.substring(line.indexOf(':') + 1).strip().split(",")))
        .map(range -> range.split("-"))
        .flatMap(
            ends ->
                IntStream.rangeClosed(
                        Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                    .boxed())
        .toList();
  }
}
