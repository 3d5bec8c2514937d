package io.rrdma.bench.crowd;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma bench crowd}. */
@Command(
    name = "crowd",
    description = {
      "Time 64-byte round trips alone and beside idle connections, in turns.",
      "One thread polls the server and its busy client. The idle clients have another."
    })
public final class CrowdCommand implements Runnable {
  /** With the default heartbeats, a connection counts as quiet after at most two seconds. */
  private static final Duration SETTLING = Duration.ofSeconds(3);

  /**
   * The outcome.
   *
   * @param registeredBytes the most that the server had once the connections had been idle for a
   *     while
   * @param peakRegisteredBytes the most that it had at all, which is while they were being made
   * @param ratios of the mean round trip beside them to the mean before and after, in order of size
   */
  record Crowding(
      int idleConnections,
      long registeredBytes,
      long peakRegisteredBytes,
      double aloneNs,
      double medianRatio,
      List<Double> ratios) {}

  @Parameters(
      paramLabel = "ADDRESS",
      description = "Where to listen on this host, such as rdma://192.0.2.2:0.")
  private String address = "";

  @Option(names = "--idle", paramLabel = "N", description = "Idle connections. Default: 10000.")
  private int idle = 10_000;

  @Option(names = "--pairs", paramLabel = "N", description = "Turns of each. Default: 7.")
  private int pairs = 7;

  @Option(
      names = {"-D", "--duration"},
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The length of a turn. Default: 4s, which is two rounds of heartbeats.")
  private Duration duration = Duration.ofSeconds(4);

  @Mixin private Report report = new Report();

  @Override
  public void run() {
    if (idle < 1 || idle > 100_000 || pairs < 1) {
      throw CommandFailure.usage("--idle is from 1 to 100000, and --pairs at least 1");
    }
    Crowding result = measure();
    report.print(
        result,
        out ->
            out.printf(
                Locale.ROOT,
                "%d idle connections: %.1f MiB registered; a round trip takes %.2f (%.2f to %.2f)"
                    + " times its %.0f ns alone%n",
                idle,
                result.registeredBytes / 1048576.0,
                result.medianRatio,
                result.ratios.getFirst(),
                result.ratios.getLast(),
                result.aloneNs));
  }

  private Crowding measure() {
    try (Crowd crowd = new Crowd(address, idle)) {
      crowd.admit(Math.min(idle, 200)); // The JIT has then seen every path.
      crowd.meanRoundTripNs(duration);
      crowd.dismiss();
      long registered = 0;
      List<Double> ratios = new ArrayList<>();
      double aloneNs = crowd.meanRoundTripNs(duration);
      for (int pair = 1; pair <= pairs; pair++) {
        report.progress("Pair " + pair + " of " + pairs);
        double beforeNs = aloneNs;
        crowd.admit(idle);
        crowd.meanRoundTripNs(SETTLING);
        registered = Math.max(registered, crowd.registered());
        double crowdedNs = crowd.meanRoundTripNs(duration);
        crowd.dismiss();
        aloneNs = crowd.meanRoundTripNs(duration);
        ratios.add(2 * crowdedNs / (beforeNs + aloneNs));
      }
      ratios.sort(null);
      return new Crowding(
          idle, registered, crowd.mostRegistered(), aloneNs, ratios.get(pairs / 2), ratios);
    }
  }
}
