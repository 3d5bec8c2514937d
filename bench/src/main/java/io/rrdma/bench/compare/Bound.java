package io.rrdma.bench.compare;

import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/** A figure of ours that is no ratio, and the most that we aim for. */
record Bound(String what, double figure, String unit, double target, boolean met) {
  /** Stands for none: timers and the sampling itself allocate a little, whatever the traffic. */
  private static final double NONE = 0.1;

  private static final int EACH_REQUEST = 256;
  private static final int ARRAY_HEADER = 16;
  private static final int MONO_JUST = 16;

  /** The default window, and 16 KiB. */
  private static final int EACH_CONNECTION = (128 + 16) << 10;

  private static final int EACH_POST_AND_POLL_NS = 60;
  private static final int BESIDE_BULK_US = 1000;

  /** The others allocate for a stream too, or for parked virtual threads and subscribers. */
  private static final Set<Workload> PLAIN_REQUESTS =
      Set.of(Workload.LATENCY, Workload.BLOCK, Workload.PAUSED, Workload.PIPELINE);

  /** The bound on the allocation of our entry, if its workload has one. */
  static List<Bound> allocation(Standing ours) {
    Job job = ours.job();
    double client = ours.median(Sample::clientAllocBytesPerOp);
    double server = ours.median(s -> Objects.requireNonNull(s.serverAllocBytesPerOp()));
    if (job.subject().equals("embedded") || job.subject().equals("ffm")) {
      return List.of(of("Allocation for an operation", Math.max(client, server), NONE));
    }
    if (job.subject().equals("flux") && PLAIN_REQUESTS.contains(job.workload())) {
      // The client's code holds a request and a reply, and the server's a request in a Mono.
      int array = ARRAY_HEADER + job.size();
      return List.of(
          of(
              "Allocation for a request on the costlier side, beyond the user's objects",
              Math.max(client - 2 * array, server - array - MONO_JUST),
              EACH_REQUEST));
    }
    return List.of();
  }

  static Bound idleConnection(long bytes) {
    return of(
        "The server's heap and buffers for an idle connection", (double) bytes, EACH_CONNECTION);
  }

  static Bound nativeCalls(double extraNs) {
    return new Bound(
        "Time beyond C's", extraNs, "ns", EACH_POST_AND_POLL_NS, extraNs <= EACH_POST_AND_POLL_NS);
  }

  static Bound besideBulk(double p99Ns) {
    double us = p99Ns / 1000;
    return new Bound("The p99 of a call", us, "us", BESIDE_BULK_US, us < BESIDE_BULK_US);
  }

  String verdict() {
    return String.format(
        Locale.ROOT,
        target < 1
            ? "%s: %.2f %s; target at most %.1f %s: %s"
            : "%s: %,.0f %s; target at most %,.0f %s: %s",
        what,
        figure,
        unit,
        target,
        unit,
        met ? "met" : "MISSED");
  }

  private static Bound of(String what, double bytes, double target) {
    return new Bound(what, bytes, "B", target, bytes <= target);
  }
}
