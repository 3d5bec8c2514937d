package io.rrdma.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.bench.harness.Interval;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import org.junit.jupiter.api.Test;

class SampleTextTest {
  @Test
  void perftestHalvesASendsRoundTripAndNotAReads() {
    assertEquals("65536 1000 1.00 6.00 2.00 2.50 0.50 4.00 5.00", row(Workload.LATENCY, 1, false));
    assertEquals("65536 1000 2.00 12.00 4.00 5.00 1.00 8.00 10.00", row(Workload.READ, 1, false));
  }

  @Test
  void perftestsMegabyteIsBinaryAndItsGigabitIsDecimal() {
    assertEquals("65536 1000 0.00 62.50 0.001000", row(Workload.READ, 16, false));
    assertEquals("65536 1000 0.00 0.52 0.001000", row(Workload.READ, 16, true));
  }

  private static String row(Workload workload, int depth, boolean gigabits) {
    Job job = Job.of("embedded", "rdma", workload, 65536).withDepth(depth);
    var times = new Interval.Times(2000, 4000, 6000, 8000, 10_000, 11_000, 12_000, 5000, 1000);
    Sample sample = Sample.of(job, new Interval(1_000_000_000, 1000, 0, 0, 0, times), null);
    return SampleText.perftest(job, sample, gigabits, false).strip().replaceAll(" +", " ");
  }
}
