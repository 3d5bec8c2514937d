package io.rrdma.verbs.driver;

import java.lang.System.Logger;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Logs each kind of error once, then only its 10th, 100th, ... repeat. Any thread may call. */
public final class ErrorLog {
  private final Class<?> source;
  private final Map<String, AtomicLong> counts = new ConcurrentHashMap<>();

  public ErrorLog(Class<?> source) {
    this.source = source;
  }

  /**
   * Reports an error that nobody else can be told of.
   *
   * @param kind a constant, which together with the error's class says what counts as a repeat
   */
  public void report(String kind, Throwable error) {
    long count = count(kind + error.getClass().getName());
    if (count == 1) {
      logger().log(Logger.Level.WARNING, kind, error);
    } else {
      logRepeat(kind, count);
    }
  }

  /** Reports an expected failure, such as a peer's, in one line. {@code kind} is a constant. */
  public void report(String kind, String detail) {
    long count = count(kind);
    if (count == 1) {
      logger().log(Logger.Level.WARNING, kind + ": " + Text.printable(detail));
    } else {
      logRepeat(kind, count);
    }
  }

  /** How many errors have been reported in all. */
  public long total() {
    return counts.values().stream().mapToLong(AtomicLong::get).sum();
  }

  private long count(String key) {
    return counts.computeIfAbsent(key, _ -> new AtomicLong()).incrementAndGet();
  }

  private void logRepeat(String kind, long count) {
    if (Math.log10((double) count) % 1 == 0) {
      logger().log(Logger.Level.WARNING, kind + " (" + count + " times so far)");
    }
  }

  private Logger logger() {
    return System.getLogger(source.getName());
  }
}
