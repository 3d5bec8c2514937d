package io.rrdma.bench.compare;

import io.rrdma.bench.subject.Workload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The result of a comparison.
 *
 * @param measure the key of the samples' figure that is compared
 * @param entries ours first
 * @param ratio our figure over the rival's, pair by pair
 */
record Outcome(
    String name,
    String group,
    String title,
    String measure,
    List<Standing> entries,
    String rival,
    Spread ratio,
    @Nullable Double target,
    @Nullable Boolean targetMet,
    List<Bound> bounds) {

  static Outcome of(
      Comparison comparison, List<Standing> entries, @Nullable Long bytesPerIdleConnection) {
    boolean timed = comparison.ours().workload().timed();
    Standing ours = entries.getFirst();
    Standing rival =
        entries.subList(1, 1 + comparison.rivals().size()).stream()
            .min(
                Comparator.comparingDouble(
                    entry -> timed ? entry.figure().median() : -entry.figure().median()))
            .orElseThrow();
    Spread ratio = Spread.of(pairs(ours).mapToDouble(i -> ours.figureAt(i) / rival.figureAt(i)));
    Double target = comparison.target();
    Boolean met =
        target == null
            ? null
            : (Boolean) (timed ? ratio.median() <= target : ratio.median() >= target);
    List<Bound> bounds = new ArrayList<>();
    if (ours.job().workload() == Workload.POST) {
      bounds.add(
          Bound.nativeCalls(
              Spread.of(pairs(ours).mapToDouble(i -> ours.figureAt(i) - rival.figureAt(i)))
                  .median()));
    }
    if (ours.job().workload() == Workload.BULK) {
      bounds.add(Bound.besideBulk(ours.figure().median()));
    }
    bounds.addAll(
        bytesPerIdleConnection == null
            ? Bound.allocation(ours)
            : List.of(Bound.idleConnection(bytesPerIdleConnection)));
    return new Outcome(
        comparison.name(),
        comparison.group(),
        comparison.heading(),
        ours.measure(),
        entries,
        rival.job().label(),
        ratio,
        target,
        met,
        bounds);
  }

  private static IntStream pairs(Standing entry) {
    return IntStream.range(0, entry.samples().size());
  }

  boolean missed() {
    return Boolean.FALSE.equals(targetMet) || !bounds.stream().allMatch(Bound::met);
  }

  Standing ours() {
    return entries.getFirst();
  }

  /** The rival that the ratio is taken against. */
  Standing best() {
    return entries.stream().filter(e -> e.job().label().equals(rival)).findFirst().orElseThrow();
  }

  boolean timed() {
    return ours().job().workload().timed();
  }

  /** How many times as fast as the rival we are. */
  Spread speedUp() {
    return timed() ? new Spread(1 / ratio.median(), 1 / ratio.max(), 1 / ratio.min()) : ratio;
  }

  String sideBySide() {
    return "%s against %s for %s"
        .formatted(
            ours().format(ours().figure().median()),
            best().format(best().figure().median()),
            rival);
  }

  String verdict() {
    boolean timed = timed();
    String text =
        "%s times the %s of %s (%s)"
            .formatted(
                times(ratio.median()), timed ? "time" : "rate", rival, ratio.range(Outcome::times));
    if (target != null) {
      text +=
          "; target %s %s: %s"
              .formatted(
                  timed ? "at most" : "at least",
                  times(target),
                  Boolean.TRUE.equals(targetMet) ? "met" : "MISSED");
    }
    return text;
  }

  String text() {
    StringBuilder text = new StringBuilder(name + ": " + title + "\n");
    for (Standing entry : entries) {
      text.append(
              String.format(
                      "  %-26s %11s  %-28s allocates %-18s %s%s",
                      entry.job().label(),
                      entry.format(entry.figure().median()),
                      "(" + entry.figure().range(entry::format) + ")",
                      entry.allocation(),
                      entry.tail(),
                      entry.warm() ? "" : " NOT WARM")
                  .stripTrailing())
          .append('\n');
    }
    text.append("  ").append(verdict()).append('\n');
    bounds.forEach(bound -> text.append("  ").append(bound.verdict()).append('\n'));
    return text.toString();
  }

  private static String times(double ratio) {
    return String.format(Locale.ROOT, ratio < 0.2 ? "%.3f" : "%.2f", ratio);
  }
}
