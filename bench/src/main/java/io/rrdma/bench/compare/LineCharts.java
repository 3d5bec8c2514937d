package io.rrdma.bench.compare;

import static io.rrdma.bench.compare.Svg.FAINT;

import io.rrdma.bench.harness.Interval;
import io.rrdma.cli.console.Sizes;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Our figures and the rival's as two lines, on a logarithmic scale. */
final class LineCharts {
  private static final int LEFT = 100;
  private static final int RIGHT = 860;
  private static final int TOP = 44;
  private static final int BOTTOM = 240;
  private static final List<ToDoubleFunction<Interval.Times>> PERCENTILES =
      List.of(
          Interval.Times::p50Ns,
          Interval.Times::p90Ns,
          Interval.Times::p99Ns,
          Interval.Times::p999Ns,
          Interval.Times::p9999Ns);

  private LineCharts() {}

  /** Takes outcomes of one workload, and gives nothing for fewer than two. */
  static String bySize(List<Outcome> outcomes) {
    if (outcomes.size() < 2) {
      return "";
    }
    boolean timed = outcomes.getFirst().timed();
    ToDoubleFunction<Outcome.Entry> figure =
        entry -> entry.figure().median() * (timed ? 1 : entry.job().size());
    return chart(
        timed ? "Round trip by size (lower is better)" : "Stream by size (higher is better)",
        outcomes.stream().map(o -> Sizes.format(o.ours().job().size())).toList(),
        outcomes.stream().map(o -> figure.applyAsDouble(o.ours())).toList(),
        outcomes.stream().map(o -> figure.applyAsDouble(o.best())).toList(),
        outcomes.getFirst().entries().get(1).job().label(),
        timed ? LineCharts::nanos : rate -> rate / 1e9 + " GB/s");
  }

  static String percentiles(Outcome outcome) {
    return chart(
        "Time since a request was due (lower is better)",
        List.of("p50", "p90", "p99", "p99.9", "p99.99"),
        percentiles(outcome.ours()),
        percentiles(outcome.best()),
        outcome.rival(),
        LineCharts::nanos);
  }

  private static List<Double> percentiles(Outcome.Entry entry) {
    return PERCENTILES.stream()
        .map(p -> entry.median(sample -> p.applyAsDouble(Objects.requireNonNull(sample.times()))))
        .toList();
  }

  private static String nanos(double time) {
    return Sizes.formatNanos(Math.round(time));
  }

  private static String chart(
      String title,
      List<String> labels,
      List<Double> ours,
      List<Double> theirs,
      String rival,
      DoubleFunction<String> format) {
    var powers =
        Stream.concat(ours.stream(), theirs.stream()).mapToDouble(Math::log10).summaryStatistics();
    int low = (int) Math.floor(powers.getMin());
    int high = (int) Math.floor(powers.getMax()) + 1;
    DoubleUnaryOperator y =
        value -> BOTTOM - (BOTTOM - TOP) * (Math.log10(value) - low) / (high - low);
    Svg svg = new Svg();
    svg.text(LEFT, 20, "start", Svg.INK, title);
    svg.text(RIGHT - 150, 20, "end", Svg.OURS, "━ Reactor RDMA");
    svg.text(RIGHT, 20, "end", FAINT, "━ " + rival);
    for (int power = low; power <= high; power++) {
      double at = y.applyAsDouble(Math.pow(10, power));
      svg.line(LEFT, at, RIGHT, at, Svg.GRID, 1);
      svg.text(LEFT - 8, at, "end", FAINT, format.apply(Math.pow(10, power)));
    }
    double step = (RIGHT - LEFT) / (labels.size() - 1.0);
    for (int i = 0; i < labels.size(); i++) {
      double x = LEFT + i * step;
      svg.text(x, BOTTOM + 16, "middle", FAINT, labels.get(i));
      if (i > 0) {
        double theirsBefore = y.applyAsDouble(theirs.get(i - 1));
        double oursBefore = y.applyAsDouble(ours.get(i - 1));
        svg.line(x - step, theirsBefore, x, y.applyAsDouble(theirs.get(i)), FAINT, 2);
        svg.line(x - step, oursBefore, x, y.applyAsDouble(ours.get(i)), Svg.OURS, 2);
      }
    }
    return svg.finish(BOTTOM + 32, title);
  }
}
