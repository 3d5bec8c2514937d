package io.rrdma.bench.compare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.bench.harness.Interval;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.harness.Subjects;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class OutcomeTest {
  @Test
  void theRatioIsTakenPairByPairSoThatAChangeOfModeCancelsOut() {
    Outcome outcome = outcome("mono", new long[] {330, 1100, 1200}, new long[] {300, 1000, 300});
    assertEquals(new Spread(1.1, 1.1, 4), outcome.ratio());
    assertTrue(outcome.targetMet());
  }

  @Test
  void aRateIsSetAgainstTheBestRival() {
    Outcome outcome = outcome("stream", new long[] {30}, new long[] {10}, new long[] {40});
    assertEquals(
        "0.75 times the rate of aeron-ipc-pausing (0.75 to 0.75); target at least 1.50: MISSED",
        outcome.verdict());
  }

  @Test
  void aRequestsAllocationLeavesOutTheUsersOwnObjects() {
    Job job = Job.of("flux", "shm", Workload.PIPELINE, 64);
    Interval client = new Interval(1000, 10, 10 * (80 + 80 + 257), 0, 0, null);
    Interval server = new Interval(1000, 0, 10 * (80 + 16 + 100), 0, 0, null);
    Standing entry = Standing.of(job, true, List.of(Sample.of(job, client, server)));
    String verdict = Bound.allocation(entry).getFirst().verdict();
    assertTrue(verdict.endsWith(": 257 B; target at most 256 B: MISSED"), verdict);
  }

  @Test
  void theNativeCallsAreJudgedByTheirDifferenceFromC() {
    Outcome outcome = outcome("native", new long[] {66, 70, 90}, new long[] {5, 9, 5});
    assertEquals(
        "Time beyond C's: 61 ns; target at most 60 ns: MISSED",
        outcome.bounds().getFirst().verdict());
    assertTrue(outcome.missed());
    assertFalse(outcome("native", new long[] {65}, new long[] {5}).missed());
  }

  @Test
  void theReportLoadsNothingAndKeepsTheMachinesTextAsText() {
    var machine =
        new Results.Machine("today", "<script>", 2, List.of(0, 1), "Linux", "25", List.of());
    String page =
        HtmlReport.of(
            new Results(
                machine, 1, 1, 500, List.of(outcome("latency", new long[] {3}, new long[] {4}))));
    assertTrue(page.contains("&lt;script&gt;") && page.contains("1.33×"), page);
    assertFalse(
        page.contains("<script")
            || page.contains("src=")
            || page.contains("href=")
            || page.contains("NaN"));
  }

  @Test
  void everyComparisonCanRunAndBeCharted() {
    long[] figures = {300, 400, 900};
    List<Outcome> outcomes = new ArrayList<>();
    for (Comparison comparison : Catalogue.all()) {
      comparison.jobs().forEach(Subjects::of);
      outcomes.add(outcome(comparison.name(), figures, figures, figures));
    }
    var machine = new Results.Machine("today", "cpu", 2, List.of(0, 1), "Linux", "25", List.of());
    String page = HtmlReport.of(new Results(machine, 3, 1, 500, outcomes));
    // One for each comparison, the summary, and the sizes.
    assertEquals(outcomes.size() + 2, page.split("<svg ", -1).length - 1);
    assertFalse(page.contains("NaN") || page.contains("Infinity"), page);
  }

  @Test
  void callsBesideATransferAreJudgedByTheirP99() {
    Comparison comparison = Catalogue.select("beside-bulk-shm").getFirst();
    var times = new Interval.Times(1, 2000, 3000, 1_000_000, 2_000_000, 0, 0, 0, 0);
    Interval interval = new Interval(1_000_000_000, 10, 0, 0, 2_000_000_000, times);
    Outcome outcome =
        Outcome.of(
            comparison,
            comparison.jobs().stream()
                .map(job -> Standing.of(job, true, List.of(Sample.of(job, interval, interval))))
                .toList(),
            null);
    assertTrue(outcome.missed());
    assertTrue(outcome.text().contains("transfer 2.00 GB/s"), outcome.text());
    assertFalse(outcome("beside-bulk-shm", new long[] {999_000}, new long[] {5}).missed());
  }

  @Test
  void aRowAgainstOurselvesTellsItsTwoSidesApart() {
    for (String name : List.of("loan", "pipe-delay")) {
      Outcome outcome = outcome(name, new long[] {500}, new long[] {200});
      assertEquals(200, outcome.best().figure().median());
      assertTrue(outcome.missed());
    }
  }

  private static Outcome outcome(String name, long[]... figures) {
    Comparison comparison =
        Catalogue.all().stream().filter(c -> c.name().equals(name)).findFirst().orElseThrow();
    List<Job> jobs = comparison.withoutContext().jobs();
    return Outcome.of(
        comparison,
        IntStream.range(0, jobs.size()).mapToObj(i -> entry(jobs.get(i), figures[i])).toList(),
        null);
  }

  /** Each figure serves as a time and as a rate. */
  private static Standing entry(Job job, long[] figures) {
    return Standing.of(
        job,
        true,
        LongStream.of(figures)
            .mapToObj(
                n ->
                    new Interval(
                        1_000_000_000, n, 0, 0, 0, new Interval.Times(n, n, n, n, n, n, n, 0, 0)))
            .map(interval -> Sample.of(job, interval, interval))
            .toList());
  }
}
