package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes and destroys a device's objects, one call after another. Where those calls block they run
 * on a pool. Each sees what the loop did before it, and the loop sees what it did.
 */
final class ControlQueue {
  private record Step(boolean blocks, Runnable call, Consumer<@Nullable RdmaException> then) {}

  private final Worker worker;
  private final Queue<Step> steps = new ArrayDeque<>(2);

  ControlQueue(Worker worker) {
    this.worker = worker;
  }

  /** Makes the call, and in a later turn gives {@code then} its failure or null. */
  void submit(boolean blocks, Runnable call, Consumer<@Nullable RdmaException> then) {
    worker.hold();
    steps.add(new Step(blocks, call, then));
    if (steps.size() == 1) {
      start(steps.element());
    }
  }

  private void start(Step step) {
    CompletableFuture<Runnable> outcome =
        step.blocks
            ? BlockingCalls.start(() -> call(step))
            : CompletableFuture.completedFuture(call(step));
    var _ = outcome.thenAccept(worker.loop.driver()::execute);
  }

  private Runnable call(Step step) {
    try {
      step.call.run();
      return () -> finish(step, null);
    } catch (RuntimeException | Error e) {
      return () -> finish(step, Causes.typed(e));
    }
  }

  private void finish(Step step, @Nullable RdmaException failure) {
    try {
      step.then.accept(failure);
    } finally {
      steps.remove();
      if (!steps.isEmpty()) {
        start(steps.element());
      }
      worker.unhold();
    }
  }
}
