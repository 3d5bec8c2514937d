package io.rrdma.transport.poll;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Logs the stack of a loop's thread that a handler holds for too long, once for each hold. */
public final class Watchdog implements AutoCloseable {
  /** Counting samples, and not time, keeps a pause of the whole JVM from raising an alarm. */
  private static final int SAMPLES = 4;

  private final Thread thread;
  private volatile boolean closed;

  public Watchdog(List<PollingLoop> loops, List<Thread> threads, Duration limit) {
    thread =
        Thread.ofPlatform()
            .name("rrdma-watchdog")
            .daemon()
            .start(() -> watch(loops, threads, limit));
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  private void watch(List<PollingLoop> loops, List<Thread> threads, Duration limit) {
    long[] pulses = new long[loops.size()];
    int[] stillFor = new int[loops.size()];
    while (!closed) {
      LockSupport.parkNanos(limit.toNanos() / SAMPLES);
      for (int i = 0; i < pulses.length; i++) {
        long pulse = loops.get(i).pulse();
        boolean held = pulse == pulses[i] && pulse % 2 == 0 && !loops.get(i).isClosed();
        pulses[i] = pulse;
        stillFor[i] = held ? stillFor[i] + 1 : 0;
        if (stillFor[i] == SAMPLES) {
          try {
            warn(threads.get(i), limit);
          } catch (RuntimeException | Error e) {
            stillFor[i] = 0; // The heap is full, or the logger is broken: try again later.
          }
        }
      }
    }
  }

  private static void warn(Thread held, Duration limit) {
    Throwable stack = new Throwable("Where " + held.getName() + " is");
    stack.setStackTrace(held.getStackTrace());
    System.getLogger(Watchdog.class.getName())
        .log(
            System.Logger.Level.WARNING,
            "A handler has blocked "
                + held.getName()
                + " for "
                + limit.toMillis()
                + " ms, and with it every connection of that loop: move the work to another thread",
            stack);
  }
}
