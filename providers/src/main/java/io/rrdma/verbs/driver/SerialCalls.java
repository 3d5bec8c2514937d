package io.rrdma.verbs.driver;

import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes control calls one after another, each wherever it may run, and gives their outcomes to the
 * driver's thread. A call sees what that thread did before it. For that thread alone.
 */
public final class SerialCalls {
  /** For a call that does not block. */
  public static final Executor HERE = Runnable::run;

  private record Step(
      Executor where,
      Runnable call,
      Consumer<@Nullable RdmaException> then,
      CompletableFuture<@Nullable RdmaException> outcome) {}

  private final Executor driver;
  private final IntConsumer pending;
  private final Queue<Step> steps = new ArrayDeque<>(2);

  /** {@code pending} is given 1 as a call is submitted, and -1 once it has been dealt with. */
  public SerialCalls(Executor driver, IntConsumer pending) {
    this.driver = driver;
    this.pending = pending;
  }

  /** Makes the call, and in a later turn gives {@code then} its failure or null. */
  public void submit(Executor where, Runnable call, Consumer<@Nullable RdmaException> then) {
    pending.accept(1);
    steps.add(new Step(where, call, then, new CompletableFuture<>()));
    if (steps.size() == 1) {
      start(steps.element());
    }
  }

  /** Blocks until every call has been made and dealt with. */
  public void await() {
    while (!steps.isEmpty()) {
      finish(steps.element());
    }
  }

  private void start(Step step) {
    step.where.execute(
        () -> {
          try {
            step.call.run();
            step.outcome.complete(null);
          } catch (RuntimeException | Error e) {
            step.outcome.complete(RdmaException.of(e));
          }
          driver.execute(() -> finish(step));
        });
  }

  private void finish(Step step) {
    if (!step.equals(steps.peek())) {
      return; // It was awaited.
    }
    try {
      step.then.accept(step.outcome.join());
    } finally {
      steps.remove();
      if (!steps.isEmpty()) {
        start(steps.element());
      }
      pending.accept(-1);
    }
  }
}
