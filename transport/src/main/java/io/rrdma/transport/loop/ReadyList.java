package io.rrdma.transport.loop;

import io.rrdma.verbs.driver.ErrorLog;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that wait for one consumer. Other threads push on a lock-free stack; the consumer's own
 * additions need no atomic instruction.
 */
public final class ReadyList {
  private static final ErrorLog ERRORS = new ErrorLog(ReadyList.class);

  private final AtomicReference<@Nullable ReadyTask> pushed = new AtomicReference<>();
  private final ArrayDeque<ReadyTask> queue = new ArrayDeque<>();

  public ReadyList() {}

  /** Links a task from any thread. Returns false if it was linked already. */
  public boolean push(ReadyTask task) {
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
  public void add(ReadyTask task) {
    if (!task.queuedByLoop) {
      task.queuedByLoop = true;
      queue.add(task);
    }
  }

  public boolean isEmpty() {
    return queue.isEmpty() && pushed.get() == null;
  }

  /**
   * Runs the tasks that wait now, oldest first. One that schedules itself waits for the next run.
   */
  public int run() {
    if (pushed.get() != null) {
      takePushed();
    }
    int count = queue.size();
    for (int i = 0; i < count; i++) {
      ReadyTask task = queue.remove();
      task.queuedByLoop = false;
      try {
        task.onReady();
      } catch (RuntimeException | Error e) {
        ERRORS.report("A task on a loop's thread failed", e);
      }
    }
    return count;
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
