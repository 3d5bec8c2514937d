package io.rrdma.ratis;

import java.io.IOException;
import java.time.Duration;

/** Waits on a condition, with a deadline. */
final class Waiting {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final Duration PAUSE = Duration.ofMillis(50);

  @FunctionalInterface
  interface Condition {
    boolean holds() throws IOException;
  }

  private Waiting() {}

  static void until(String what, Condition condition) throws IOException, InterruptedException {
    long startNs = System.nanoTime();
    while (!condition.holds()) {
      if (System.nanoTime() - startNs > PATIENCE.toNanos()) {
        throw new IOException("Timed out waiting until " + what);
      }
      Thread.sleep(PAUSE);
    }
  }
}
