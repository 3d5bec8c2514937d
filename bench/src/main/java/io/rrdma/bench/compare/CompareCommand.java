package io.rrdma.bench.compare;

import io.rrdma.bench.harness.Placement;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Json;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma bench compare}. */
@Command(
    name = "compare",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Every measurement beside its peers, in alternating pairs.")
public final class CompareCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "NAME",
      split = ",",
      description =
          "Comparisons, groups of them (see --list), 'targets' (all that have one, but the integrations) or 'speed' (the targets for sizes, threads and links). Default: all but spark, or main with --quick.")
  private List<String> names = List.of();

  @Option(names = "--list", description = "List the comparisons, and run none.")
  private boolean list;

  @Option(
      names = "--quick",
      description = "Three short pairs, and only the peers that a ratio is taken against.")
  private boolean quick;

  @Option(names = "--pairs", paramLabel = "N", description = "Default: 7.")
  private @Nullable Integer pairs;

  @Option(
      names = "--forks",
      paramLabel = "N",
      description = "Spread the pairs over this many sets of new processes. Default: 1.")
  private int forks = 1;

  @Option(
      names = {"-D", "--duration"},
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The length of each side of a pair. Default: 500ms.")
  private @Nullable Duration duration;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Write report.json, report.html, ratios.svg and sizes.svg there.")
  private @Nullable Path output;

  @Option(
      names = "--beside",
      paramLabel = "DIR",
      description = "Compare with the library of this built checkout, in place of the peers.")
  private @Nullable Path beside;

  @Mixin private Placement placement = new Placement();
  @Mixin private Report report = new Report();

  @Override
  public Integer call() throws IOException {
    List<Comparison> chosen = chosen();
    if (list) {
      report.print(
          chosen,
          out ->
              chosen.forEach(
                  c -> out.printf("%-22s %-12s %s%n", c.name(), c.group(), c.heading())));
      return 0;
    }
    int count = pairs != null ? pairs : quick ? 3 : 7;
    if (forks < 1 || count < forks) {
      throw CommandFailure.usage("--forks must be at least 1, and --pairs at least --forks");
    }
    if (output != null) {
      Files.createDirectories(output);
    }
    Duration length = duration != null ? duration : Duration.ofMillis(quick ? 200 : 500);
    Results results =
        new Results(
            Results.Machine.describe(placement.cores()),
            count,
            forks,
            length.toMillis(),
            new ArrayList<>());
    int failures = 0;
    for (Comparison comparison : chosen) {
      report.progress(
          "[%d/%d] %s".formatted(chosen.indexOf(comparison) + 1, chosen.size(), comparison.name()));
      Match match =
          new Match(
              beside != null
                  ? comparison.besideBuild(beside.toAbsolutePath().resolve("bench/target/lib"))
                  : quick ? comparison.withoutContext() : comparison);
      try {
        for (int fork = 0; fork < forks; fork++) {
          match.fork((count + fork) / forks, length, placement, report::progress);
        }
      } catch (CommandFailure e) {
        report.progress(
            "rrdma: " + comparison.name() + ": " + Text.printable(String.valueOf(e.getMessage())));
        failures++;
        continue;
      }
      Outcome outcome = match.outcome();
      results.comparisons().add(outcome);
      if (!report.json()) {
        report.print(outcome, out -> out.print(outcome.text()));
      }
      save(results);
    }
    List<String> missed =
        results.comparisons().stream().filter(Outcome::missed).map(Outcome::name).toList();
    report.print(
        results,
        out -> out.print(missed.isEmpty() ? "" : "Missed: " + String.join(" ", missed) + "\n"));
    return failures == 0 ? 0 : 1;
  }

  /** After each comparison, so that an interrupted run keeps what it has. */
  private void save(Results results) throws IOException {
    if (output != null) {
      Files.writeString(output.resolve("report.json"), Json.GSON.toJson(results) + "\n");
      Files.writeString(output.resolve("report.html"), HtmlReport.of(results));
      Files.writeString(output.resolve("ratios.svg"), BarCharts.ratios(results));
      String sizes = LineCharts.sizes(results);
      if (!sizes.isEmpty()) {
        Files.writeString(output.resolve("sizes.svg"), sizes);
      }
    }
  }

  private List<Comparison> chosen() {
    if (names.isEmpty()) {
      return quick
          ? Catalogue.select("main")
          : Catalogue.all().stream().filter(c -> list || Catalogue.runsUnasked(c)).toList();
    }
    return names.stream()
        .map(name -> name.strip().toLowerCase(Locale.ROOT))
        .flatMap(
            name -> {
              List<Comparison> found = Catalogue.select(name);
              if (found.isEmpty()) {
                throw CommandFailure.usage(
                    "There is no comparison '" + name + "': see 'rrdma bench compare --list'");
              }
              return found.stream();
            })
        .distinct()
        .toList();
  }
}
