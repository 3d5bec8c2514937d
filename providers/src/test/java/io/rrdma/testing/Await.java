package io.rrdma.testing;

import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits on a condition, with a deadline that only a broken test reaches. */
public final class Await {
  /** The property {@code rrdma.test.patience} lengthens it, in seconds, for an emulated guest. */
  public static final Duration PATIENCE =
      Duration.ofSeconds(Long.getLong("rrdma.test.patience", 30));

  private Await() {}

  public static void until(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    for (int tries = 0; !condition.getAsBoolean(); tries++) {
      long waitedNs = System.nanoTime() - start;
      if (waitedNs > PATIENCE.toNanos()) {
        fail("Timed out waiting until " + what);
      }
      if (tries < 100) {
        Thread.yield();
      } else {
        // Ever less often, so that what is awaited has the processor if there is only one.
        LockSupport.parkNanos(Math.clamp(waitedNs / 16, 200_000, 100_000_000));
      }
    }
  }
}
