package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cm.Address;
import io.rrdma.verbs.report.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma qualify}. */
@Command(
    name = "qualify",
    description = {
      "Check and measure the way between two hosts, and print a report for a bug.",
      "Run it with --listen on one host, and then without on the other."
    })
public final class QualifyCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "ADDRESS",
      description = "rdma://host:port, iwarp://host:port, shm://name, or host:port.")
  private String address = "";

  @Option(names = "--listen", description = "Serve one client, and end with its run's status.")
  private boolean listen;

  @Option(
      names = "--seconds",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The length of each measurement, and of its warm-up. Default: 2s.")
  private Duration time = Duration.ofSeconds(2);

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "How long any one answer may take. Default: 30s.")
  private Duration timeout = Duration.ofSeconds(30);

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "How long the other end may be missing. Default: 5s, or 10min with --listen.")
  private @Nullable Duration wait;

  @Mixin private TransportOptions options = new TransportOptions();
  @Mixin private Report report = new Report();

  @Override
  public Integer call() throws InterruptedException {
    Address parsed = Address.parse(address);
    if (!listen && parsed.port() == 0 && !parsed.scheme().equals("shm")) {
      throw CommandFailure.usage("Give the port that the listener has printed, and not 0");
    }
    Duration patience = wait != null ? wait : Duration.ofSeconds(listen ? 600 : 5);
    requireRange("--seconds", time, 1, 1);
    requireRange("--timeout", timeout, 1, 1);
    requireRange("--wait", patience, 0, 24);
    Station station = new Station(options, timeout);
    Consumer<String> progress = line -> report.progress(Text.printable(line));
    Qualification result =
        listen
            ? new Examinee(station, progress).run(parsed, patience)
            : new Examiner(station, parsed, time, progress).run(patience);
    report.print(result, out -> QualificationText.of(result).forEach(out::println));
    return result.passed() ? 0 : Console.FAILURE;
  }

  private static void requireRange(String option, Duration value, int leastMs, int mostHours) {
    if (value.compareTo(Duration.ofMillis(leastMs)) < 0
        || value.compareTo(Duration.ofHours(mostHours)) > 0) {
      throw CommandFailure.usage(
          "%s must be from %d ms to %d h".formatted(option, leastMs, mostHours));
    }
  }
}
