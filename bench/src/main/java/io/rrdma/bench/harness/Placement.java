package io.rrdma.bench.harness;

import io.rrdma.bench.subject.Workload;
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
  private static final int MORE_CORES = 3;

  @Option(
      names = "--cores",
      split = ",",
      paramLabel = "N",
      description =
          "The server's core, the client's, and any more for a client with application threads. Default: the last two that are allowed, and up to three more.")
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

  /** The server's core, then the client's, then those that only application threads need. */
  public List<Integer> cores() throws IOException {
    List<Integer> allowed = allowedCores();
    if (cores.isEmpty()) {
      return defaultCores(allowed);
    }
    if (cores.size() < 2 || !allowed.containsAll(cores)) {
      throw CommandFailure.usage("--cores takes two or more of " + allowed + ", as in --cores 0,1");
    }
    return cores;
  }

  /** A user would not confine the callers to the core of the loop, if the machine has others. */
  List<Integer> clientCores(Workload workload) throws IOException {
    List<Integer> all = cores();
    return workload.onCluster() ? all : all.subList(1, workload.offLoop() ? all.size() : 2);
  }

  static List<Integer> defaultCores(List<Integer> allowed) {
    int server = Math.max(0, allowed.size() - 2);
    return Stream.concat(
            Stream.of(allowed.get(server), allowed.getLast()),
            allowed.subList(Math.max(0, server - MORE_CORES), server).stream())
        .toList();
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
