package io.rrdma.bench.compare;

import static io.rrdma.bench.compare.Svg.escape;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The results as one page that loads nothing. */
final class HtmlReport {
  private HtmlReport() {}

  static String of(Results results) {
    Results.Machine machine = results.machine();
    String facts =
        row("td", "Measured", machine.date())
            + row(
                "td",
                "Processor",
                machine.cpu()
                    + ", "
                    + machine.cpus()
                    + " CPUs; the server's core, then the client's: "
                    + machine.cores())
            + row("td", "Kernel", machine.kernel())
            + row("td", "Java", machine.java())
            + row("td", "JVM options", String.join(" ", machine.jvmOptions()))
            + row(
                "td",
                "Method",
                "Medians of %d alternating pairs of %d ms a side, from %d set(s) of processes. Times are whole round trips."
                    .formatted(results.pairs(), results.sampleMs(), results.forks()));
    return """
        <!DOCTYPE html>
        <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Reactor RDMA beside its peers</title>
        <style>
        body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 900px; margin: 2em auto; padding: 0 1em }
        h2 { font-size: 1.1em; margin: 2.2em 0 0 } h2 code { color: #57606a; font-weight: normal }
        svg { max-width: 100%%; height: auto }
        table { border-collapse: collapse; width: 100%%; font-size: 13px }
        td, th { border-bottom: 1px solid #d8dee4; padding: 3px 8px; text-align: left; vertical-align: top }
        </style>
        <h1>Reactor RDMA beside its peers</h1>
        <table>%s</table>
        <h2>Summary</h2>
        %s%s</html>
        """
        .formatted(
            facts,
            BarCharts.ratios(results) + LineCharts.sizes(results),
            results.comparisons().stream().map(HtmlReport::section).collect(Collectors.joining()));
  }

  private static String section(Outcome outcome) {
    StringBuilder rows =
        new StringBuilder(
            row("th", "Subject", "Median", "All pairs", "Allocation (client + server)", "Tail"));
    for (Standing entry : outcome.entries()) {
      rows.append(
          row(
              "td",
              entry.job().label() + (entry.warm() ? "" : " (not warm)"),
              entry.format(entry.figure().median()),
              entry.figure().range(entry::format),
              entry.allocation(),
              entry.tail()));
    }
    return "<h2>%s <code>%s</code></h2>\n<p>%s.</p>\n%s<table>%s</table>\n"
        .formatted(
            escape(outcome.title()),
            escape(outcome.name()),
            Stream.concat(
                    Stream.of(outcome.verdict()), outcome.bounds().stream().map(Bound::verdict))
                .map(Svg::escape)
                .collect(Collectors.joining(".<br>")),
            outcome.ours().job().workload().scheduled()
                ? LineCharts.percentiles(outcome)
                : BarCharts.figures(outcome),
            rows);
  }

  private static String row(String tag, String... cells) {
    return Stream.of(cells)
        .map(cell -> "<" + tag + ">" + escape(cell) + "</" + tag + ">")
        .collect(Collectors.joining("", "<tr>", "</tr>\n"));
  }
}
