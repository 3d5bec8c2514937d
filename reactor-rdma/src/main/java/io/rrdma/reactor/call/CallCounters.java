package io.rrdma.reactor.call;

import io.rrdma.reactor.CallCounter;
import io.rrdma.transport.loop.Loop;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/** The running totals of a server or a client. Any thread may call. */
@SuppressWarnings("EnumOrdinal")
public final class CallCounters {
  private record Part(CallCounter counter, Loop loop) {}

  private final AtomicLongArray shared = new AtomicLongArray(CallCounter.values().length);
  private final Map<Part, AtomicLong> parts = new ConcurrentHashMap<>();

  public void add(CallCounter counter) {
    shared.incrementAndGet(counter.ordinal());
  }

  /** For what every call counts: only that loop writes to it, so a plain store can add. */
  AtomicLong partOf(CallCounter counter, Loop loop) {
    return parts.computeIfAbsent(new Part(counter, loop), _ -> new AtomicLong());
  }

  public long total(CallCounter counter) {
    return shared.get(counter.ordinal())
        + parts.entrySet().stream()
            .filter(part -> part.getKey().counter == counter)
            .mapToLong(part -> part.getValue().getOpaque())
            .sum();
  }
}
