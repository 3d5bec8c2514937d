package io.rrdma.verbs.driver;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A binary heap whose timers know their place, so that cancelling one needs no search. */
final class TimerQueue {
  private final List<Timer> heap = new ArrayList<>();

  void add(Timer timer) {
    heap.add(timer);
    settle(timer, heap.size() - 1);
  }

  void remove(Timer timer) {
    int hole = timer.position;
    timer.position = Timer.NOT_SET;
    Timer last = heap.removeLast();
    if (hole < heap.size()) {
      settle(last, hole);
    }
  }

  long nanosToNext(long nowNs) {
    return heap.isEmpty() ? Long.MAX_VALUE : heap.getFirst().deadlineNs - nowNs;
  }

  @Nullable Timer takeDue(long nowNs) {
    if (nanosToNext(nowNs) > 0) {
      return null;
    }
    Timer due = heap.getFirst();
    remove(due);
    return due;
  }

  private void settle(Timer timer, int hole) {
    while (hole > 0 && before(timer, heap.get((hole - 1) / 2))) {
      place(heap.get((hole - 1) / 2), hole);
      hole = (hole - 1) / 2;
    }
    for (int child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
      if (child + 1 < heap.size() && before(heap.get(child + 1), heap.get(child))) {
        child++;
      }
      if (!before(heap.get(child), timer)) {
        break;
      }
      place(heap.get(child), hole);
      hole = child;
    }
    place(timer, hole);
  }

  private void place(Timer timer, int position) {
    heap.set(position, timer);
    timer.position = position;
  }

  private static boolean before(Timer first, Timer second) {
    return first.deadlineNs - second.deadlineNs < 0;
  }
}
