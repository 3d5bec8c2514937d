package io.rrdma.bench.compare;

import java.util.List;
import java.util.Locale;
import java.util.function.DoubleUnaryOperator;

/** Horizontal bar charts in SVG. A bar is a median, and its whisker spans all pairs. */
final class Charts {
  private static final int WIDTH = 860;
  private static final int ROW = 26;
  private static final String OURS = "#1f6feb";
  private static final String THEIRS = "#9aa4af";

  private Charts() {}

  /** Each contestant's figure, on a linear scale from zero. */
  static String figures(Outcome outcome) {
    double left = 190;
    double longest =
        outcome.entries().stream().mapToDouble(e -> e.figure().max()).max().orElseThrow();
    StringBuilder body = new StringBuilder();
    int y = 4;
    for (Outcome.Entry entry : outcome.entries()) {
      body.append(
          bar(
              y,
              entry.job().label(),
              left,
              entry.figure(),
              value -> left + 560 * value / longest,
              y == 4 ? OURS : THEIRS,
              entry.format(entry.figure().median())));
      y += ROW;
    }
    return svg(y + 4, outcome.title(), body);
  }

  /** How many times faster than its rival each of ours is, on a logarithmic scale. */
  static String ratios(List<Outcome> outcomes) {
    List<Spread> speedUps = outcomes.stream().map(Charts::speedUp).toList();
    double low =
        Math.log(Math.min(0.8, speedUps.stream().mapToDouble(Spread::min).min().orElse(1)));
    double high = Math.log(Math.max(2, speedUps.stream().mapToDouble(Spread::max).max().orElse(1)));
    double left = 440;
    DoubleUnaryOperator x = ratio -> left + 10 + 350 * (Math.log(ratio) - low) / (high - low);
    String title = "Times as fast as the peer (log scale; whiskers span all pairs)";
    StringBuilder body = new StringBuilder(text(WIDTH / 2.0, 4, "middle", title));
    int y = ROW + 4;
    for (int i = 0; i < outcomes.size(); i++, y += ROW) {
      Outcome outcome = outcomes.get(i);
      Spread speedUp = speedUps.get(i);
      body.append(text(left, y, "end", outcome.title() + " vs " + outcome.rival()));
      body.append(
          bar(
              y,
              "",
              x.applyAsDouble(1),
              speedUp,
              x,
              speedUp.median() >= 1 ? OURS : THEIRS,
              String.format(Locale.ROOT, "%.2f×", speedUp.median())));
    }
    body.append(
        String.format(
            Locale.ROOT,
            "<path d=\"M%.1f %dV%d\" stroke=\"#222\"/>%n",
            x.applyAsDouble(1),
            ROW,
            y));
    return svg(y + 4, title, body);
  }

  static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  private static Spread speedUp(Outcome outcome) {
    Spread ratio = outcome.ratio();
    return outcome.entries().getFirst().job().workload().timed()
        ? new Spread(1 / ratio.median(), 1 / ratio.max(), 1 / ratio.min())
        : ratio;
  }

  private static String bar(
      int y,
      String label,
      double base,
      Spread spread,
      DoubleUnaryOperator x,
      String colour,
      String value) {
    double end = x.applyAsDouble(spread.median());
    double from = x.applyAsDouble(spread.min());
    double to = x.applyAsDouble(spread.max());
    return (label.isEmpty() ? "" : text(base - 8, y, "end", label))
        + String.format(
            Locale.ROOT,
            "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"18\" fill=\"%s\"/>%n",
            Math.min(base, end),
            y + 2,
            Math.max(1, Math.abs(end - base)),
            colour)
        + String.format(
            Locale.ROOT,
            "<path d=\"M%.1f %dv8m0 -4H%.1fm0 -4v8\" stroke=\"#222\" fill=\"none\"/>%n",
            from,
            y + 7,
            to)
        + text(Math.max(base, to) + 6, y, "start", value);
  }

  private static String text(double x, int y, String anchor, String text) {
    return String.format(
        Locale.ROOT,
        "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>%n",
        x,
        y + 16,
        anchor,
        escape(text));
  }

  private static String svg(int height, String title, CharSequence body) {
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="sans-serif" font-size="13" fill="#222">
        <title>%s</title>
        <rect width="100%%" height="100%%" fill="#fff"/>
        %s</svg>
        """,
        WIDTH,
        height,
        escape(title),
        body);
  }
}
