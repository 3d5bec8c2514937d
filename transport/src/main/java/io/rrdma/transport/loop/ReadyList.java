package io.rrdma.transport.loop;

import io.rrdma.verbs.report.ErrorLog;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that wait for one consumer. Other threads push on a lock-free stack; the consumer's own
 * additions need no atomic instruction. The tasks are the links, so a full heap loses none.
 */
final class ReadyList {
  private final ErrorLog errors;

  private final AtomicReference<@Nullable ReadyTask> pushed = new AtomicReference<>();
  private @Nullable ReadyTask first;
  private @Nullable ReadyTask last;

  ReadyList(ErrorLog errors) {
    this.errors = errors;
  }

  /** Links a task from any thread. Returns false if it was linked already. */
  boolean push(ReadyTask task) {
    // The exchange is a full fence, so a consumer that has already unlinked the task is noticed.
    if ((boolean) ReadyTask.LINKED.getAndSet(task, true)) {
      return false;
    }
    ReadyTask top;
    do {
      top = pushed.get();
      task.next = top;
    } while (!pushed.compareAndSet(top, task));
    return true;
  }

  /** Queues a task from the consumer's thread. */
  void add(ReadyTask task) {
    if (!task.queuedByLoop) {
      if (last == null) {
        first = task;
      } else {
        last.nextQueued = task;
      }
      last = task;
      task.queuedByLoop = true;
    }
  }

  boolean isEmpty() {
    return first == null && pushed.get() == null;
  }

  /**
   * Runs the tasks that wait now, oldest first. One that schedules itself waits for the next run.
   */
  int run() {
    if (pushed.get() != null) {
      takePushed();
    }
    int count = 0;
    ReadyTask rest = first;
    first = null;
    last = null;
    for (; rest != null; count++) {
      ReadyTask task = rest;
      rest = task.nextQueued;
      task.nextQueued = null;
      task.queuedByLoop = false;
      try {
        task.onReady();
      } catch (RuntimeException | Error e) {
        errors.report("A task on a loop's thread failed", e);
        onThrown(task, e);
      }
    }
    return count;
  }

  private void onThrown(ReadyTask task, Throwable error) {
    try {
      task.onThrown(error);
    } catch (RuntimeException | Error e) {
      errors.report("A task could not be told that it had failed", e);
    }
  }

  private void takePushed() {
    ReadyTask oldest = null;
    for (ReadyTask task = pushed.getAndSet(null); task != null; ) {
      ReadyTask older = task.next;
      task.next = oldest;
      oldest = task;
      task = older;
    }
    for (ReadyTask task = oldest; task != null; ) {
      ReadyTask newer = task.next;
      task.next = null;
      ReadyTask.LINKED.getAndSet(task, false);
      add(task);
      task = newer;
    }
  }
}
