package io.rrdma.bench;

import static io.rrdma.cli.console.Sizes.formatNanos;

import io.rrdma.bench.harness.Interval;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Sizes;
import java.util.Locale;

/** A sample as text. */
final class SampleText {
  private SampleText() {}

  static String plain(Job job, Sample sample) {
    StringBuilder text = new StringBuilder();
    text.append(
        line(
            "%s, %s, %s: %,d in %.2f s",
            job.workload().name().toLowerCase(Locale.ROOT),
            job.label(),
            Sizes.format(job.size()),
            sample.count(),
            sample.seconds()));
    Interval.Times t = sample.times();
    if (t != null) {
      text.append(
          line(
              "  time        p50 %s, p90 %s, p99 %s, p99.9 %s, p99.99 %s, max %s",
              formatNanos(t.p50Ns()),
              formatNanos(t.p90Ns()),
              formatNanos(t.p99Ns()),
              formatNanos(t.p999Ns()),
              formatNanos(t.p9999Ns()),
              formatNanos(t.maxNs())));
    }
    text.append(
        line(
            "  rate        %,.0f a second, %s/s",
            sample.msgsPerS(), Sizes.format((long) sample.bytesPerS())));
    Double server = sample.serverAllocBytesPerOp();
    return text.append(
            line(
                "  allocation  %.2f B each on the client%s",
                sample.clientAllocBytesPerOp(),
                server == null ? "" : String.format(Locale.ROOT, ", %.2f B on the server", server)))
        .toString();
  }

  /**
   * As {@code ib_*_lat} prints with one operation in flight, and otherwise as {@code ib_*_bw} does.
   */
  static String perftest(Job job, Sample sample, boolean gigabits, boolean withHeading) {
    Interval.Times t = sample.times();
    if (t == null || (job.depth() > 1 && !job.workload().timed())) {
      String heading =
          line(
              " #bytes     #iterations    BW peak[%1$s/sec]    BW average[%1$s/sec]   MsgRate[Mpps]",
              gigabits ? "Gb" : "MB");
      double bandwidth = gigabits ? sample.bytesPerS() * 8 / 1e9 : sample.bytesPerS() / (1 << 20);
      // perftest, too, prints a peak of zero when it runs for a duration.
      return (withHeading ? heading : "")
          + line(
              " %-10d %-14d 0.00               %-20.2f %.6f",
              job.size(), sample.count(), bandwidth, sample.msgsPerS() / 1e6);
    }
    double unit = job.workload() == Workload.READ || job.workload() == Workload.WRITE ? 1000 : 2000;
    String heading =
        " #bytes     #iterations    t_min[usec]    t_max[usec]    t_typical[usec]  t_avg[usec]    "
            + "t_stdev[usec]  99% percentile[usec]  99.9% percentile[usec]\n";
    return (withHeading ? heading : "")
        + line(
            " %-10d %-14d %-14.2f %-14.2f %-16.2f %-14.2f %-14.2f %-21.2f %.2f",
            job.size(),
            sample.count(),
            t.minNs() / unit,
            t.maxNs() / unit,
            t.p50Ns() / unit,
            t.meanNs() / unit,
            t.deviationNs() / unit,
            t.p99Ns() / unit,
            t.p999Ns() / unit);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
  private static String line(String format, Object... values) {
    return String.format(Locale.ROOT, format, values) + "\n";
  }
}
