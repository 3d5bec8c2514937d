package io.rrdma.cli.echo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.console.CompilerTime;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WarmTripsTest {
  private static final long BUSY_NS = 100_000_000;
  private static final Duration AMPLE = Duration.ofSeconds(10);

  private long rounds;

  @Test
  void theResultIsTakenAfterTheCompilersHaveSettled() throws IOException {
    WarmTrips result =
        WarmTrips.measure(() -> round(100_000), () -> Math.min(rounds, 9) * BUSY_NS, AMPLE);
    assertTrue(result.warm());
    assertEquals(12, result.trips().p50Ns());
  }

  @Test
  void compilersThatRestAfterFewCallsHaveNotSettled() throws IOException {
    assertEquals(53, WarmTrips.measure(() -> round(1000), () -> 0, AMPLE).trips().p50Ns());
  }

  @Test
  void aColdFigureIsNotPrinted() throws IOException {
    WarmTrips result =
        WarmTrips.measure(() -> round(100_000), () -> rounds * BUSY_NS, Duration.ofMillis(20));
    assertFalse(result.warm());
    assertTrue(
        result.text().startsWith("NOT WARM") && !result.text().contains("p50"), result.text());
  }

  @Test
  void theCompilersOfThisJvmAreFound() throws IOException {
    assertTrue(new CompilerTime(ProcessHandle.current()).ns() > 0);
  }

  /** Its median is its number. */
  private RoundTrips round(long calls) {
    rounds++;
    return new RoundTrips("shm", calls, 64, 0, rounds, 0, 0, 0);
  }
}
