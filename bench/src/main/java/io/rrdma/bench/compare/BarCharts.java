package io.rrdma.bench.compare;

import static io.rrdma.bench.compare.Svg.FAINT;
import static io.rrdma.bench.compare.Svg.INK;
import static io.rrdma.bench.compare.Svg.OURS;
import static io.rrdma.bench.compare.Svg.THEIRS;

import java.util.List;
import java.util.Locale;
import java.util.function.DoubleUnaryOperator;

/** Horizontal bars. A bar is a median, and its whisker spans all pairs. */
final class BarCharts {
  private static final int ROW = 26;
  private static final int TALL_ROW = 38;

  private BarCharts() {}

  /** Each contestant's figure, on a linear scale from zero. */
  static String figures(Outcome outcome) {
    double left = 200;
    double longest =
        outcome.entries().stream().mapToDouble(e -> e.figure().max()).max().orElseThrow();
    Svg svg = new Svg();
    int y = ROW / 2;
    for (Standing entry : outcome.entries()) {
      svg.text(left - 8, y, "end", INK, entry.job().label());
      bar(
          svg,
          y,
          left,
          entry.figure(),
          value -> left + 600 * value / longest,
          entry.equals(outcome.entries().getFirst()) ? OURS : THEIRS,
          entry.format(entry.figure().median()));
      y += ROW;
    }
    return svg.finish(y - ROW / 2.0, outcome.title());
  }

  /** How many times as fast as its rival each of ours is: of the main group, if that was run. */
  static String ratios(Results results) {
    List<Outcome> main = results.group("main");
    List<Outcome> outcomes = main.isEmpty() ? results.comparisons() : main;
    List<Spread> speedUps = outcomes.stream().map(Outcome::speedUp).toList();
    double low =
        Math.log(Math.min(0.5, speedUps.stream().mapToDouble(Spread::min).min().orElse(1)));
    double high = Math.log(Math.max(2, speedUps.stream().mapToDouble(Spread::max).max().orElse(1)));
    double left = 370;
    DoubleUnaryOperator x = ratio -> left + 20 + 450 * (Math.log(ratio) - low) / (high - low);
    String title = "How many times as fast as its peer Reactor RDMA is, between two processes";
    int top = 40;
    int bottom = top + TALL_ROW * outcomes.size();
    Svg svg = new Svg();
    svg.text(Svg.WIDTH / 2.0, 20, "middle", INK, title);
    for (String tick : List.of("0.1", "0.2", "0.5", "1", "2", "5", "10", "20", "50", "100")) {
      double ratio = Double.parseDouble(tick);
      if (Math.log(ratio) >= low && Math.log(ratio) <= high) {
        double at = x.applyAsDouble(ratio);
        svg.line(at, top, at, bottom, ratio == 1 ? INK : Svg.GRID, 1);
        svg.text(at, bottom + 10, "middle", FAINT, tick + "×");
      }
    }
    for (int i = 0; i < outcomes.size(); i++) {
      Outcome outcome = outcomes.get(i);
      Spread speedUp = speedUps.get(i);
      double y = top + TALL_ROW * (i + 0.5);
      svg.text(left, y - 8, "end", INK, outcome.title());
      svg.text(left, y + 8, "end", FAINT, outcome.sideBySide());
      bar(
          svg,
          y,
          x.applyAsDouble(1),
          speedUp,
          x,
          speedUp.median() >= 1 ? OURS : THEIRS,
          String.format(Locale.ROOT, speedUp.median() < 10 ? "%.2f×" : "%.1f×", speedUp.median()));
    }
    svg.text(
        Svg.WIDTH / 2.0,
        bottom + 34,
        "middle",
        FAINT,
        "Medians of %d alternating pairs; whiskers span all pairs. %s, %d CPUs. No RDMA adapter takes part."
            .formatted(results.pairs(), results.machine().cpu(), results.machine().cpus()));
    return svg.finish(bottom + 50, title);
  }

  private static void bar(
      Svg svg,
      double y,
      double base,
      Spread spread,
      DoubleUnaryOperator x,
      String colour,
      String value) {
    double from = x.applyAsDouble(spread.min());
    double to = x.applyAsDouble(spread.max());
    svg.line(base, y, x.applyAsDouble(spread.median()), y, colour, 18);
    svg.line(from, y, to, y, INK, 1);
    svg.line(from, y - 4, from, y + 4, INK, 1);
    svg.line(to, y - 4, to, y + 4, INK, 1);
    svg.text(Math.max(base, to) + 6, y, "start", INK, value);
  }
}
