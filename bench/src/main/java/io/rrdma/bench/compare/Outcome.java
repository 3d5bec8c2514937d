package io.rrdma.bench.compare;

import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import io.rrdma.cli.console.Sizes;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The result of a comparison.
 *
 * @param measure the key of the samples' figure that is compared
 * @param entries ours first
 * @param ratio our figure over the rival's, pair by pair
 * @param bytesPerIdleConnection the server's heap and buffers, without mapped files
 */
record Outcome(
    String name,
    String group,
    String title,
    String measure,
    List<Entry> entries,
    String rival,
    Spread ratio,
    @Nullable Double target,
    @Nullable Boolean targetMet,
    @Nullable Long bytesPerIdleConnection) {

  /** One contestant's samples, one for each pair. */
  record Entry(Job job, boolean warm, Spread figure, List<Sample> samples) {
    static Entry of(Job job, boolean warm, List<Sample> samples) {
      return new Entry(
          job, warm, Spread.of(samples.stream().mapToDouble(s -> figureOf(job, s))), samples);
    }

    double median(ToDoubleFunction<Sample> of) {
      return Spread.of(samples.stream().mapToDouble(of)).median();
    }

    double figureAt(int pair) {
      return figureOf(job, samples.get(pair));
    }

    String format(double value) {
      if (job.workload().timed()) {
        return Sizes.formatNanos(Math.round(value));
      }
      return job.size() >= 4096
          ? String.format(Locale.ROOT, "%.2f GB/s", value * job.size() / 1e9)
          : String.format(Locale.ROOT, "%.2f M/s", value / 1e6);
    }

    /** The median of each pair's high percentiles, or empty for a rate. */
    String tail() {
      if (!job.workload().timed()) {
        return "";
      }
      return "p99 "
          + format(median(s -> Objects.requireNonNull(s.times()).p99Ns()))
          + ", p99.9 "
          + format(median(s -> Objects.requireNonNull(s.times()).p999Ns()))
          + ", p99.99 "
          + format(median(s -> Objects.requireNonNull(s.times()).p9999Ns()));
    }

    String allocation() {
      return String.format(
          Locale.ROOT,
          "%.1f + %.1f B",
          median(Sample::clientAllocBytesPerOp),
          median(s -> Objects.requireNonNull(s.serverAllocBytesPerOp())));
    }

    private static double figureOf(Job job, Sample sample) {
      return job.workload().timed()
          ? (double) Objects.requireNonNull(sample.p50Ns())
          : sample.msgsPerS();
    }
  }

  static Outcome of(
      Comparison comparison, List<Entry> entries, @Nullable Long bytesPerIdleConnection) {
    boolean timed = comparison.ours().workload().timed();
    Entry ours = entries.getFirst();
    Entry rival =
        entries.subList(1, 1 + comparison.rivals().size()).stream()
            .min(
                Comparator.comparingDouble(
                    entry -> timed ? entry.figure().median() : -entry.figure().median()))
            .orElseThrow();
    Spread ratio =
        Spread.of(
            IntStream.range(0, ours.samples().size())
                .mapToDouble(i -> ours.figureAt(i) / rival.figureAt(i)));
    Double target = comparison.target();
    Boolean met =
        target == null
            ? null
            : (Boolean) (timed ? ratio.median() <= target : ratio.median() >= target);
    return new Outcome(
        comparison.name(),
        comparison.group(),
        comparison.heading(),
        timed ? "p50_ns" : "msgs_per_s",
        entries,
        rival.job().label(),
        ratio,
        target,
        met,
        bytesPerIdleConnection);
  }

  String verdict() {
    boolean timed = entries.getFirst().job().workload().timed();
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
    return bytesPerIdleConnection == null
        ? text
        : text + "; " + Sizes.format(bytesPerIdleConnection) + " for each idle connection";
  }

  String text() {
    StringBuilder text = new StringBuilder(name + ": " + title + "\n");
    for (Entry entry : entries) {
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
    return text + "  " + verdict() + "\n";
  }

  private static String times(double ratio) {
    return String.format(Locale.ROOT, ratio < 0.2 ? "%.3f" : "%.2f", ratio);
  }
}
