package io.rrdma.cli.echo;

import java.io.IOException;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * The last of as many rounds of calls as it took for the JIT compilers to settle.
 *
 * @param warm false if the time was over first
 */
record WarmTrips(RoundTrips trips, boolean warm) {
  static final Duration ROUND = Duration.ofMillis(250);

  private static final int RESTING_ROUNDS = 3;
  private static final long RESTING_NS = 10_000_000;

  /** Several times what makes a method hot. Slow calls leave the compilers idle before that. */
  private static final long FEWEST_CALLS = 50_000;

  /** The CPU time of the compilers of both JVMs. */
  interface Compilers {
    long ns() throws IOException;
  }

  /** Takes at least one round. */
  static WarmTrips measure(Supplier<RoundTrips> round, Compilers compilers, Duration limit)
      throws IOException {
    long startNs = System.nanoTime();
    long calls = 0;
    int resting = 0;
    while (true) {
      long beforeNs = compilers.ns();
      RoundTrips trips = round.get();
      // The time falls when a compiler thread ends, which may hide the work of another.
      boolean rested = Math.abs(compilers.ns() - beforeNs) <= RESTING_NS;
      resting = rested && calls >= FEWEST_CALLS ? resting + 1 : 0;
      calls += trips.count();
      boolean warm = resting == RESTING_ROUNDS;
      if (warm || Duration.ofNanos(System.nanoTime() - startNs).compareTo(limit) >= 0) {
        return new WarmTrips(trips, warm);
      }
    }
  }

  String text() {
    return warm
        ? trips.text()
        : "NOT WARM, so no result: the JIT compilers had not settled. Use an idle machine, or a longer --warm-up";
  }
}
