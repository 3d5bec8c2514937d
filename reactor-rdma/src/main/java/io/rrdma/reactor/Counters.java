package io.rrdma.reactor;

import io.rrdma.transport.loop.Loop;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The running totals of a server or a client. Each loop has its own, and adds with a plain store.
 */
final class Counters {
  private static final int COUNT = CallCounter.values().length;

  /** One loop's totals. */
  static final class Tally {
    private final AtomicLongArray values = new AtomicLongArray(COUNT);

    @SuppressWarnings("EnumOrdinal")
    void add(CallCounter counter) {
      values.setOpaque(counter.ordinal(), values.getPlain(counter.ordinal()) + 1);
    }
  }

  private final Map<Loop, Tally> byLoop = new ConcurrentHashMap<>();
  private final AtomicLongArray shared = new AtomicLongArray(COUNT);

  Tally of(Loop loop) {
    return byLoop.computeIfAbsent(loop, _ -> new Tally());
  }

  @SuppressWarnings("EnumOrdinal")
  void addFromAnyThread(CallCounter counter) {
    shared.incrementAndGet(counter.ordinal());
  }

  @SuppressWarnings("EnumOrdinal")
  long total(CallCounter counter) {
    long total = shared.get(counter.ordinal());
    for (Tally tally : byLoop.values()) {
      total += tally.values.getOpaque(counter.ordinal());
    }
    return total;
  }
}
