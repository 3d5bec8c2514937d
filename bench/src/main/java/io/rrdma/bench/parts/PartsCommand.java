package io.rrdma.bench.parts;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.NoBenchmarksException;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma bench parts}. */
@Command(
    name = "parts",
    description = "Time rings, frames, codecs, pools and native calls with JMH, with allocation.")
public final class PartsCommand implements Runnable {
  private static final int ITERATIONS = 5;

  record Part(String name, double nsPerOp, double deviationNs, double allocBytesPerOp) {
    static Part of(RunResult result) {
      return new Part(
          result.getParams().getBenchmark().substring(Part.class.getPackageName().length() + 1),
          result.getPrimaryResult().getScore(),
          result.getPrimaryResult().getStatistics().getStandardDeviation(),
          Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
              .getScore());
    }
  }

  @Parameters(paramLabel = "NAME", description = "Run the benchmarks with this in their names.")
  private List<String> names = List.of("");

  @Option(
      names = {"-D", "--duration"},
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The length of each of five warm-up and five measured rounds. Default: 300ms.")
  private Duration duration = Duration.ofMillis(300);

  @Option(names = "--no-fork", description = "Run all in this JVM: a quick check, not a figure.")
  private boolean noFork;

  @Mixin private Report report = new Report();

  @Override
  public void run() {
    List<Part> parts = measure().stream().map(Part::of).toList();
    report.print(
        parts,
        out -> {
          for (Part part : parts) {
            out.printf(
                Locale.ROOT,
                "%-36s %8.1f ns ± %-6.1f %8.2f B%n",
                part.name(),
                part.nsPerOp(),
                part.deviationNs(),
                part.allocBytesPerOp());
          }
        });
  }

  private Collection<RunResult> measure() {
    TimeValue round = TimeValue.milliseconds(Math.max(1, duration.toMillis()));
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(noFork ? 0 : 1)
            .jvmArgsAppend("--sun-misc-unsafe-memory-access=allow")
            .warmupIterations(ITERATIONS)
            .warmupTime(round)
            .measurementIterations(ITERATIONS)
            .measurementTime(round)
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true);
    names.forEach(name -> options.include("(?i)" + Pattern.quote(name.strip())));
    try {
      return new Runner(
              options.build(),
              OutputFormatFactory.createFormatInstance(System.err, VerboseMode.NORMAL))
          .run();
    } catch (NoBenchmarksException _) {
      throw CommandFailure.usage(
          "No benchmark matches " + names + ": try rings, frames, codecs, pools or native");
    } catch (RunnerException e) {
      throw new CommandFailure("JMH failed: " + e.getMessage(), e);
    }
  }
}
