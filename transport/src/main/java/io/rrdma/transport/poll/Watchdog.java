package io.rrdma.transport.poll;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Logs the stack of a loop's thread that a handler holds for too long, once for each hold. One
 * thread watches all the loops of the JVM, for as long as there is any.
 */
public final class Watchdog implements AutoCloseable {
  /** Counting samples, and not time, keeps a pause of the whole JVM from raising an alarm. */
  private static final int SAMPLES = 4;

  private static final long HEAP_RETRY_NS = 100_000_000;
  private static final Set<Watchdog> ALL = ConcurrentHashMap.newKeySet();
  private static @Nullable Thread watcher;

  private final PollingLoop loop;
  private final Thread thread;
  private final Duration limit;
  private long dueNs = System.nanoTime();
  private long lastPulse;
  private int stillFor;

  private Watchdog(PollingLoop loop, Thread thread, Duration limit) {
    this.loop = loop;
    this.thread = thread;
    this.limit = limit;
  }

  public static synchronized Watchdog watch(PollingLoop loop, Thread thread, Duration limit) {
    Watchdog watchdog = new Watchdog(loop, thread, limit);
    if (watcher == null) {
      watcher =
          Thread.ofPlatform()
              .name("rrdma-watchdog")
              .daemon()
              .inheritInheritableThreadLocals(false)
              .start(Watchdog::watchAll);
    }
    ALL.add(watchdog);
    LockSupport.unpark(watcher);
    return watchdog;
  }

  @Override
  public void close() {
    synchronized (Watchdog.class) {
      ALL.remove(this);
      LockSupport.unpark(watcher);
    }
  }

  private static void watchAll() {
    while (staysOn()) {
      long nowNs = System.nanoTime();
      long sleepNs = Long.MAX_VALUE;
      try {
        for (Watchdog watchdog : ALL) {
          sleepNs = Math.min(sleepNs, watchdog.tend(nowNs));
        }
      } catch (OutOfMemoryError e) {
        sleepNs = HEAP_RETRY_NS;
      }
      LockSupport.parkNanos(sleepNs);
      Thread.interrupted(); // Or it would never sleep again.
    }
  }

  private static synchronized boolean staysOn() {
    if (ALL.isEmpty()) {
      watcher = null;
    }
    return watcher != null;
  }

  /** Returns the time until the next sample. Loops with the same limit share their wake-ups. */
  private long tend(long nowNs) {
    if (nowNs - dueNs >= 0) {
      long periodNs = limit.toNanos() / SAMPLES;
      dueNs = nowNs + periodNs - Math.floorMod(nowNs, periodNs);
      sample();
    }
    return dueNs - nowNs;
  }

  private void sample() {
    long pulse = loop.pulse();
    boolean held = pulse == lastPulse && pulse % 2 == 0 && !loop.isClosed();
    lastPulse = pulse;
    stillFor = held ? stillFor + 1 : 0;
    if (stillFor == SAMPLES) {
      try {
        warn();
      } catch (RuntimeException | Error e) {
        stillFor = 0; // The heap is full, or the logger is broken: try again later.
      }
    }
  }

  private void warn() {
    Throwable stack = new Throwable("Where " + thread.getName() + " is");
    stack.setStackTrace(thread.getStackTrace());
    System.getLogger(Watchdog.class.getName())
        .log(
            System.Logger.Level.WARNING,
            "A handler has blocked "
                + thread.getName()
                + " for "
                + limit.toMillis()
                + " ms, and with it every connection of that loop: move the work to another thread",
            stack);
  }
}
