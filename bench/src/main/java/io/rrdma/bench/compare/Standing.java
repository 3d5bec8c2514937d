package io.rrdma.bench.compare;

import io.rrdma.bench.harness.Interval;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Sizes;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** One contestant's samples, one for each pair. */
record Standing(Job job, boolean warm, Spread figure, List<Sample> samples) {
  static Standing of(Job job, boolean warm, List<Sample> samples) {
    return new Standing(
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
    if (job.size() < 4096 && figure.median() < 100_000) {
      return String.format(Locale.ROOT, "%.1f k/s", value / 1e3);
    }
    return job.size() >= 4096
        ? String.format(Locale.ROOT, "%.2f GB/s", value * job.size() / 1e9)
        : String.format(Locale.ROOT, "%.2f M/s", value / 1e6);
  }

  /** The median of each pair's percentiles, or empty if they would say nothing. */
  String tail() {
    Workload workload = job.workload();
    boolean hasTail =
        workload == Workload.THREADS
            || (workload.timed() && workload != Workload.POST && !workload.cued());
    if (!hasTail || samples.stream().anyMatch(sample -> sample.times() == null)) {
      return "";
    }
    // The median is here too, where the figure is another.
    boolean otherFigure = workload == Workload.THREADS || workload.besideBulk();
    return (otherFigure ? "p50 " + percentile(Interval.Times::p50Ns) + ", " : "")
        + "p99 "
        + percentile(Interval.Times::p99Ns)
        + ", p99.9 "
        + percentile(Interval.Times::p999Ns)
        + ", p99.99 "
        + percentile(Interval.Times::p9999Ns)
        + (workload.besideBulk()
            ? String.format(
                Locale.ROOT, "; transfer %.2f GB/s", median(Sample::bulkBytesPerS) / 1e9)
            : "");
  }

  /** For an operation, in the client and in the server, unless other work would blur it. */
  String allocation() {
    if (job.workload().cued() || job.workload().besideBulk()) {
      return "-";
    }
    return String.format(
        Locale.ROOT,
        "%.1f + %.1f B",
        median(Sample::clientAllocBytesPerOp),
        median(s -> Objects.requireNonNull(s.serverAllocBytesPerOp())));
  }

  /** The key of the figure in a sample's JSON. */
  String measure() {
    return job.workload().besideBulk()
        ? "p99_ns"
        : job.workload().timed() ? "p50_ns" : "msgs_per_s";
  }

  private String percentile(ToDoubleFunction<Interval.Times> of) {
    return Sizes.formatNanos(
        Math.round(median(s -> of.applyAsDouble(Objects.requireNonNull(s.times())))));
  }

  private static double figureOf(Job job, Sample sample) {
    return job.workload().timed()
        ? (double)
            Objects.requireNonNull(job.workload().besideBulk() ? sample.p99Ns() : sample.p50Ns())
        : sample.msgsPerS();
  }
}
