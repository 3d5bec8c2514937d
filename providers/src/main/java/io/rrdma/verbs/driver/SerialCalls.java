package io.rrdma.verbs.driver;

import io.rrdma.verbs.RdmaException;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes control calls one after another, each wherever it may run, and gives their outcomes to the
 * driver's thread. A call sees what that thread did before it. For that thread alone.
 *
 * <p>Connections are released through here, so a full heap must neither lose a call nor stop the
 * queue. The driver's thread makes a call that its executor does not take. If that thread cannot
 * queue an outcome for itself, it deals with it in the same turn.
 */
public final class SerialCalls {
  /** For a call that does not block. */
  public static final Executor HERE = Runnable::run;

  private static final long RETRY_NS = 2_000_000;
  private static final int TRIES_ON_THE_DRIVER = 4;

  @SuppressWarnings("StaticAssignmentOfThrowable") // For when none can be made.
  private static final RdmaException NO_MEMORY = RdmaException.of(new OutOfMemoryError("heap"));

  static {
    LockSupport.unpark(null); // Finding a class for the first time takes memory too.
  }

  private final Executor driver;
  private final IntConsumer pending;

  // A linked list, since an ArrayDeque that fails to grow loses what it holds.
  private @Nullable Step first;
  private @Nullable Step last;
  private @Nullable Step spare = new Step();

  /** Whether an outcome is being dealt with, which holds the next call back. */
  private boolean dealing;

  /** {@code pending} is given 1 as a call is submitted, and -1 once it has been dealt with. */
  public SerialCalls(Executor driver, IntConsumer pending) {
    this.driver = driver;
    this.pending = pending;
  }

  /**
   * Makes the call, and in a later turn gives {@code then} its failure or null. There is room for
   * one call however full the heap is. If there is none for another, this throws and does nothing.
   */
  public void submit(Executor where, Runnable call, Consumer<@Nullable RdmaException> then) {
    Step step = spare != null ? spare : new Step();
    pending.accept(1);
    try {
      spare = new Step();
    } catch (OutOfMemoryError _) {
      spare = null;
    }
    step.where = where;
    step.call = call;
    step.then = then;
    if (last == null) {
      first = step;
    } else {
      last.next = step;
    }
    last = step;
    startFirst();
  }

  /** Blocks until every call has been made and dealt with. An outcome's handler may call it too. */
  public void await() {
    for (Step step = first; step != null; step = first) {
      step.make();
      finish(step);
    }
  }

  private void startFirst() {
    Step step = first;
    if (step == null || step.starter != null || dealing) {
      return;
    }
    step.starter = Thread.currentThread();
    try {
      step.where.execute(step);
    } catch (RuntimeException | Error e) {
      if (step.finished) {
        throw e; // From the outcome's handler, and not from the executor.
      }
      step.run();
    }
  }

  private void finish(Step step) {
    if (step.finished) {
      return; // It was awaited.
    }
    step.finished = true;
    first = step.next;
    last = first == null ? null : last;
    dealing = true;
    try {
      step.then.accept(step.failure());
    } finally {
      dealing = false;
      try {
        startFirst();
      } finally {
        pending.accept(-1);
      }
    }
  }

  /** Is made before it is needed, with all that it takes to run. */
  private final class Step implements Runnable {
    @SuppressWarnings("UnnecessaryLambda") // Making it later could fail.
    private final Runnable finishing = () -> finish(this);

    private Executor where = HERE;
    private Runnable call = () -> {};
    private Consumer<@Nullable RdmaException> then = _ -> {};
    private @Nullable Step next;
    private @Nullable Thread starter;
    private @Nullable Throwable thrown;
    private boolean made;
    private volatile boolean finished;

    @Override
    public void run() {
      make();
      for (int tries = 1; !finished; tries++) {
        try {
          driver.execute(finishing);
          return;
        } catch (OutOfMemoryError _) {
          // The driver's thread may be the one that has to free memory, so it must not wait long.
          if (tries >= TRIES_ON_THE_DRIVER && Thread.currentThread().equals(starter)) {
            finish(this);
          } else {
            LockSupport.parkNanos(RETRY_NS);
          }
        }
      }
    }

    /** The first thread to come makes the call, and any other waits for it. */
    synchronized void make() {
      if (!made) {
        made = true;
        try {
          call.run();
        } catch (RuntimeException | Error e) {
          thrown = e;
        }
      }
    }

    @Nullable RdmaException failure() {
      try {
        return thrown == null ? null : RdmaException.of(thrown);
      } catch (OutOfMemoryError _) {
        return NO_MEMORY;
      }
    }
  }
}
