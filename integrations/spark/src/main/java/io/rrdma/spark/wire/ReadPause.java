package io.rrdma.spark.wire;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.concurrent.TimeUnit;

/**
 * Keeps an executor from registering memory for a while after a device has refused to. What it has
 * registered is given up meanwhile, so a connection that was refused for want of locked memory
 * finds some when Spark retries. Any thread may call.
 */
public final class ReadPause {
  private static final long LENGTH_NS = TimeUnit.MINUTES.toNanos(1);
  private static final ErrorLog ERRORS = new ErrorLog(ReadPause.class);

  private volatile long endNs = System.nanoTime();

  public void begin(RdmaException refusal) {
    if (isOver()) {
      ERRORS.report(
          "Shuffle blocks go as messages for a minute, since one-sided reads were refused",
          String.valueOf(refusal.getMessage()));
    }
    endNs = System.nanoTime() + LENGTH_NS;
  }

  public boolean isOver() {
    return System.nanoTime() - endNs >= 0;
  }
}
