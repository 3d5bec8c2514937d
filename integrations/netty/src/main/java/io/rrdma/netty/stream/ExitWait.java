package io.rrdma.netty.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds the JVM's exit while closed channels still deliver. The kernel does that for a socket, so
 * programs exit as soon as a close has completed. Any thread may call.
 */
final class ExitWait {
  private static final long LOOK_NS = MILLISECONDS.toNanos(1);
  private static final AtomicBoolean INSTALLED = new AtomicBoolean();
  private static final AtomicInteger DELIVERING = new AtomicInteger();

  private ExitWait() {}

  static void install() {
    if (!INSTALLED.getAndSet(true)) {
      try {
        Runtime.getRuntime().addShutdownHook(new Thread(ExitWait::await, "rrdma-netty-exit"));
      } catch (IllegalStateException _) {
        // The JVM is exiting already.
      }
    }
  }

  static void begin() {
    DELIVERING.incrementAndGet();
  }

  static void end() {
    DELIVERING.decrementAndGet();
  }

  private static void await() {
    long startNs = System.nanoTime();
    while (DELIVERING.get() > 0 && System.nanoTime() - startNs < StreamLoop.PATIENCE_NS) {
      LockSupport.parkNanos(LOOK_NS);
    }
  }
}
