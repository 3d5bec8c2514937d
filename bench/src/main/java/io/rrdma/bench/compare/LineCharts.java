package io.rrdma.bench.compare;

import static io.rrdma.bench.compare.Svg.FAINT;

import io.rrdma.bench.harness.Interval;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Sizes;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Our figures and the rival's as two lines, on a logarithmic scale. */
final class LineCharts {
  private static final int TOP = 64;
  private static final int BOTTOM = 290;
  private static final List<ToDoubleFunction<Interval.Times>> PERCENTILES =
      List.of(
          Interval.Times::p50Ns,
          Interval.Times::p90Ns,
          Interval.Times::p99Ns,
          Interval.Times::p999Ns,
          Interval.Times::p9999Ns);

  private LineCharts() {}

  /**
   * The embedded round trip and stream on shm beside Aeron's, by size. It gives nothing unless one
   * of them was run at two sizes.
   */
  static String sizes(Results results) {
    List<List<Outcome>> panels =
        Stream.of(Workload.LATENCY, Workload.STREAM)
            .map(workload -> besideAeron(results, workload))
            .filter(outcomes -> outcomes.size() > 1)
            .toList();
    if (panels.isEmpty()) {
      return "";
    }
    Svg svg = new Svg();
    int width = Svg.WIDTH / panels.size();
    for (int i = 0; i < panels.size(); i++) {
      bySize(svg, i * width, width, panels.get(i));
    }
    legend(svg, "Aeron IPC");
    svg.text(
        Svg.WIDTH / 2.0,
        BOTTOM + 60,
        "middle",
        FAINT,
        "Below each size: how many times as fast. Two processes on shm; receivers read every cache line.");
    svg.text(
        Svg.WIDTH / 2.0,
        BOTTOM + 78,
        "middle",
        FAINT,
        "Medians of %d alternating pairs. %s, %d CPUs. No RDMA adapter takes part."
            .formatted(results.pairs(), results.machine().cpu(), results.machine().cpus()));
    return svg.finish(BOTTOM + 94, "Speed by message size, beside Aeron IPC");
  }

  static String percentiles(Outcome outcome) {
    String title = "Time since a request was due (lower is better)";
    List<String> labels = List.of("p50", "p90", "p99", "p99.9", "p99.99");
    List<Double> ours = percentiles(outcome.ours());
    List<Double> theirs = percentiles(outcome.best());
    Svg svg = new Svg();
    List<Double> xs = List.of(100.0, 290.0, 480.0, 670.0, 860.0);
    panel(svg, title, xs, labels, ours, theirs, LineCharts::nanos);
    legend(svg, outcome.rival());
    return svg.finish(BOTTOM + 32, title);
  }

  private static List<Outcome> besideAeron(Results results, Workload workload) {
    return results.comparisons().stream()
        .filter(o -> o.ours().job().subject().equals("embedded"))
        .filter(o -> o.ours().job().workload() == workload && o.rival().startsWith("aeron-ipc"))
        .sorted(Comparator.comparingInt(LineCharts::size))
        .toList();
  }

  private static void bySize(Svg svg, int left, int width, List<Outcome> outcomes) {
    boolean timed = outcomes.getFirst().timed();
    ToDoubleFunction<Standing> figure =
        entry -> entry.figure().median() * (timed ? 1 : entry.job().size());
    double smallest = size(outcomes.getFirst());
    double span = Math.max(1, Math.log(size(outcomes.getLast()) / smallest));
    List<Double> xs =
        outcomes.stream()
            .map(o -> left + 85 + (width - 120) * Math.log(size(o) / smallest) / span)
            .toList();
    panel(
        svg,
        timed ? "Round trip (lower is better)" : "Stream (higher is better)",
        xs,
        outcomes.stream().map(o -> Sizes.format(size(o))).toList(),
        outcomes.stream().map(o -> figure.applyAsDouble(o.ours())).toList(),
        outcomes.stream().map(o -> figure.applyAsDouble(o.best())).toList(),
        timed ? LineCharts::nanos : LineCharts::gigabytes);
    for (int i = 0; i < xs.size(); i++) {
      double speedUp = outcomes.get(i).speedUp().median();
      svg.text(
          xs.get(i), BOTTOM + 34, "middle", Svg.OURS, String.format(Locale.ROOT, "%.2f×", speedUp));
    }
  }

  private static int size(Outcome outcome) {
    return outcome.ours().job().size();
  }

  private static List<Double> percentiles(Standing entry) {
    return PERCENTILES.stream()
        .map(p -> entry.median(sample -> p.applyAsDouble(Objects.requireNonNull(sample.times()))))
        .toList();
  }

  private static String nanos(double time) {
    return Sizes.formatNanos(Math.round(time));
  }

  private static String gigabytes(double bytesPerS) {
    return BigDecimal.valueOf(Math.round(bytesPerS), 9).stripTrailingZeros().toPlainString()
        + " GB/s";
  }

  private static void legend(Svg svg, String rival) {
    svg.text(Svg.WIDTH / 2.0 - 15, 16, "end", Svg.OURS, "━ Reactor RDMA");
    svg.text(Svg.WIDTH / 2.0 + 15, 16, "start", FAINT, "━ " + rival);
  }

  private static void panel(
      Svg svg,
      String title,
      List<Double> xs,
      List<String> labels,
      List<Double> ours,
      List<Double> theirs,
      DoubleFunction<String> format) {
    var powers =
        Stream.concat(ours.stream(), theirs.stream()).mapToDouble(Math::log10).summaryStatistics();
    int low = (int) Math.floor(powers.getMin());
    int high = (int) Math.floor(powers.getMax()) + 1;
    DoubleUnaryOperator y =
        value -> BOTTOM - (BOTTOM - TOP) * (Math.log10(value) - low) / (high - low);
    svg.text(xs.getFirst(), TOP - 20, "start", Svg.INK, title);
    for (int power = low; power <= high; power++) {
      double at = y.applyAsDouble(Math.pow(10, power));
      svg.line(xs.getFirst(), at, xs.getLast(), at, Svg.GRID, 1);
      svg.text(xs.getFirst() - 8, at, "end", FAINT, format.apply(Math.pow(10, power)));
    }
    for (int i = 0; i < labels.size(); i++) {
      svg.text(xs.get(i), BOTTOM + 16, "middle", FAINT, labels.get(i));
    }
    curve(svg, xs, theirs.stream().mapToDouble(y::applyAsDouble).toArray(), FAINT);
    curve(svg, xs, ours.stream().mapToDouble(y::applyAsDouble).toArray(), Svg.OURS);
  }

  private static void curve(Svg svg, List<Double> xs, double[] ys, String colour) {
    for (int i = 0; i < ys.length; i++) {
      svg.line(xs.get(i) - 3, ys[i], xs.get(i) + 3, ys[i], colour, 6);
      if (i > 0) {
        svg.line(xs.get(i - 1), ys[i - 1], xs.get(i), ys[i], colour, 2);
      }
    }
  }
}
