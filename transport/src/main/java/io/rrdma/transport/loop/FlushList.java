package io.rrdma.transport.loop;

import io.rrdma.verbs.driver.ErrorLog;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** What must be flushed when the turn ends. One busy connection gets by on a flag. */
final class FlushList {
  private final ErrorLog errors;

  private final ArrayDeque<Flushable> others = new ArrayDeque<>();

  /** Stays after its flush, since storing a reference costs a collector barrier. */
  private @Nullable Flushable first;

  private int size;

  FlushList(ErrorLog errors) {
    this.errors = errors;
  }

  @SuppressWarnings("ReferenceEquality")
  void add(Flushable flushable) {
    if (size > 0) {
      others.add(flushable);
    } else if (first != flushable) {
      first = flushable;
    }
    size++;
  }

  boolean isEmpty() {
    return size == 0;
  }

  /** Flushes those that are listed now, and returns how many had traffic. */
  int flush() {
    int rest = size - 1;
    size = 0;
    int traffic = flush(first);
    for (; rest > 0; rest--) {
      traffic += flush(others.remove());
    }
    return traffic;
  }

  private int flush(@Nullable Flushable flushable) {
    try {
      return flushable != null && flushable.flush() ? 1 : 0;
    } catch (RuntimeException | Error e) {
      errors.report("Flushing a connection failed", e);
      return 0;
    }
  }
}
