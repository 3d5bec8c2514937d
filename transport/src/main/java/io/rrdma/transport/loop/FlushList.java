package io.rrdma.transport.loop;

import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What must be flushed when the turn ends. One busy connection gets by on a flag. */
final class FlushList {
  private final ErrorLog errors;

  /** Not an {@code ArrayDeque}, which loses all that it holds if it fails to grow. */
  private List<Flushable> others = new ArrayList<>();

  private List<Flushable> emptied = new ArrayList<>();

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
    size = 0;
    if (others.isEmpty()) {
      return flush(first);
    }
    List<Flushable> rest = others;
    others = emptied;
    emptied = rest;
    int traffic = flush(first);
    for (int i = 0; i < rest.size(); i++) {
      traffic += flush(rest.get(i));
    }
    rest.clear();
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
