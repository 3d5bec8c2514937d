package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Runs one endpoint's blocking calls off the driver's thread, and their outcomes on it, in order.
 */
final class SerialCalls {
  private final Executor driver;
  private final Consumer<RdmaException> onFailure;
  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

  SerialCalls(Executor driver, Consumer<RdmaException> onFailure) {
    this.driver = driver;
    this.onFailure = onFailure;
  }

  void add(Runnable call) {
    add(call, () -> {});
  }

  void add(Runnable call, Runnable onSuccess) {
    last = last.thenCompose(_ -> BlockingCalls.start(() -> run(call, onSuccess)));
  }

  /** For a call that may wait for minutes, and would starve the shared pool. */
  void addOnOwnThread(Runnable call) {
    last =
        last.thenCompose(_ -> BlockingCalls.startAlone("rrdma-connect", () -> run(call, () -> {})));
  }

  void await() {
    last.join();
  }

  private boolean run(Runnable call, Runnable onSuccess) {
    try {
      call.run();
      driver.execute(onSuccess);
    } catch (RdmaException e) {
      driver.execute(() -> onFailure.accept(e));
    } catch (RuntimeException | Error e) {
      RdmaException failure =
          new RdmaException(RdmaException.Reason.DEVICE_FAILED, "librdmacm failed: " + e, e);
      driver.execute(() -> onFailure.accept(failure));
    }
    return true;
  }
}
