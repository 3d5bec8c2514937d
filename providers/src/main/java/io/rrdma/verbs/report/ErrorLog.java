package io.rrdma.verbs.report;

import io.rrdma.verbs.RdmaException;
import java.lang.System.Logger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Logs each distinct error once, and a repeat at most once a minute, with its count. Errors are the
 * same if they were thrown from the same place. Any thread may call, and no method throws.
 */
public final class ErrorLog {
  private static final long REPEAT_NS = TimeUnit.MINUTES.toNanos(1);
  private static final int MOST_REMEMBERED = 1024;
  private static final int MOST_CAUSES = 8;

  private record Seen(AtomicLong count, AtomicLong dueNs) {}

  private final Class<?> source;
  private final Map<Integer, Seen> seen = new ConcurrentHashMap<>();
  private final AtomicLong total = new AtomicLong();

  /** Ids go to peers, who must not be able to work out a stack from one. */
  private final int salt = ThreadLocalRandom.current().nextInt();

  public ErrorLog(Class<?> source) {
    this.source = source;
  }

  /**
   * Reports an error with its stack.
   *
   * @param kind a constant
   * @return a short id, which the log gives with the error
   */
  public String report(String kind, Throwable error) {
    return log(kind, error, null);
  }

  /** Reports an expected failure in one line. {@code kind} is a constant. */
  public void report(String kind, String detail) {
    log(kind, null, detail);
  }

  /** Reports an expected failure, such as a peer's, in one line for each place that finds one. */
  public void reportBriefly(String kind, Throwable error) {
    log(kind, error, String.valueOf(error.getMessage()));
  }

  /** How many errors have been reported in all. */
  public long total() {
    return total.get();
  }

  private String log(String kind, @Nullable Throwable error, @Nullable String detail) {
    total.incrementAndGet();
    try {
      int key = 31 * (salt ^ kind.hashCode()) + origin(error);
      String id = HexFormat.of().toHexDigits(key);
      if (seen.size() >= MOST_REMEMBERED) {
        seen.clear();
      }
      long nowNs = System.nanoTime();
      Seen entry =
          seen.computeIfAbsent(key, _ -> new Seen(new AtomicLong(), new AtomicLong(nowNs)));
      long count = entry.count.incrementAndGet();
      if (nowNs - entry.dueNs.get() >= 0) {
        String text =
            kind + (detail == null ? " (error " + id + ")" : ": " + Text.printable(detail));
        System.getLogger(source.getName())
            .log(
                Logger.Level.WARNING,
                count == 1 ? text : text + " (" + count + " times so far)",
                detail == null ? error : null);
        entry.dueNs.set(nowNs + REPEAT_NS); // Only now, so that a report that fails is made again.
      }
      return id;
    } catch (Throwable e) {
      // The heap is full or the logger is broken. The caller is a loop, which must go on.
      return "not logged";
    }
  }

  private static int origin(@Nullable Throwable error) {
    int hash = 0;
    for (int i = 0; error != null && i < MOST_CAUSES; i++, error = error.getCause()) {
      String type =
          error instanceof RdmaException known ? known.reason().name() : error.getClass().getName();
      hash = 31 * (31 * hash + type.hashCode()) + Arrays.hashCode(error.getStackTrace());
    }
    return hash;
  }
}
