package io.rrdma.bench.compare;

import java.util.Locale;

/** The elements of a chart. The background is white, so that a dark page leaves it legible. */
final class Svg {
  static final int WIDTH = 900;
  static final String OURS = "#1f6feb";
  static final String THEIRS = "#9aa4af";
  static final String INK = "#222";
  static final String FAINT = "#57606a";
  static final String GRID = "#e1e5ea";

  private final StringBuilder body = new StringBuilder();

  static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  /** Centres the text on the height {@code y}. */
  void text(double x, double y, String anchor, String colour, String text) {
    body.append(
        String.format(
            Locale.ROOT,
            "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>%n",
            x,
            y + 4,
            anchor,
            colour,
            escape(text)));
  }

  void line(double x1, double y1, double x2, double y2, String colour, int width) {
    body.append(
        String.format(
            Locale.ROOT,
            "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%d\"/>%n",
            x1,
            y1,
            x2,
            y2,
            colour,
            width));
  }

  String finish(double height, String title) {
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$.0f" viewBox="0 0 %1$d %2$.0f" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13">
        <title>%3$s</title>
        <rect width="100%%" height="100%%" fill="#fff"/>
        %4$s</svg>
        """,
        WIDTH,
        height,
        escape(title),
        body);
  }
}
