package io.rrdma.stress;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** What has happened in this process, and what has gone wrong. Any thread may call. */
final class Findings {
  private static final int PRINTED_VIOLATIONS = 10;
  private static final int REMEMBERED_RUNS = 1 << 16;

  private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();
  private final AtomicLong violations = new AtomicLong();

  /** The ids of recent requests. They are random, so the latest simply takes its slot. */
  private final AtomicLongArray runs = new AtomicLongArray(REMEMBERED_RUNS);

  void count(String event) {
    counts.computeIfAbsent(event, _ -> new LongAdder()).increment();
  }

  Map<String, Long> counts() {
    Map<String, Long> sums = new TreeMap<>();
    counts.forEach((event, count) -> sums.put(event, count.sum()));
    return sums;
  }

  void onRun(long id) {
    if (runs.getAndSet(slot(id), id) == id) {
      violate(new AssertionError("Request " + id + " ran twice"));
    }
  }

  boolean hasRun(long id) {
    return runs.get(slot(id)) == id;
  }

  void violate(Throwable what) {
    if (violations.incrementAndGet() <= PRINTED_VIOLATIONS) {
      System.err.print("VIOLATION: ");
      what.printStackTrace(System.err);
    }
  }

  long violations() {
    return violations.get();
  }

  private static int slot(long id) {
    return (int) id & (REMEMBERED_RUNS - 1);
  }
}
