package io.rrdma.transport.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Work that cannot be refused. Its owner stores what is to be done and calls {@link Loop#schedule},
 * which links the task itself into the loop's ready list, however often it is called.
 */
public abstract class ReadyTask {
  static final VarHandle LINKED;

  static {
    try {
      LINKED = MethodHandles.lookup().findVarHandle(ReadyTask.class, "linked", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  volatile boolean linked;
  @Nullable ReadyTask next;
  boolean queuedByLoop;
  @Nullable ReadyTask nextQueued;

  protected ReadyTask() {}

  public static ReadyTask of(Runnable action) {
    Objects.requireNonNull(action, "action");
    return new ReadyTask() {
      @Override
      protected void onReady() {
        action.run();
      }
    };
  }

  /** Runs on the loop, and sees all that was stored before the task was scheduled. */
  protected abstract void onReady();

  /** {@link #onReady} has thrown, which is logged. Whatever waits for this task must now end. */
  protected void onThrown(Throwable error) {}
}
