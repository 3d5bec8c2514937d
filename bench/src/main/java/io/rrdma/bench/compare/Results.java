package io.rrdma.bench.compare;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** A whole run: the machine, the method and each outcome. */
record Results(Machine machine, int pairs, int forks, long sampleMs, List<Outcome> comparisons) {
  List<Outcome> group(String name) {
    return comparisons.stream().filter(outcome -> outcome.group().equals(name)).toList();
  }

  record Machine(
      String date,
      String cpu,
      int cpus,
      List<Integer> cores,
      String kernel,
      String java,
      List<String> jvmOptions) {
    static Machine describe(List<Integer> cores) throws IOException {
      String cpu =
          Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
              .filter(line -> line.startsWith("model name"))
              .map(line -> line.substring(line.indexOf(':') + 1).strip())
              .findFirst()
              .orElse(System.getProperty("os.arch"));
      return new Machine(
          Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
          cpu,
          Runtime.getRuntime().availableProcessors(),
          cores,
          System.getProperty("os.name") + " " + System.getProperty("os.version"),
          System.getProperty("java.vendor") + " " + Runtime.version(),
          ManagementFactory.getRuntimeMXBean().getInputArguments());
    }
  }
}
