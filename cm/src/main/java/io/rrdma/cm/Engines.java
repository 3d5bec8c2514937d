package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.report.ErrorLog;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** A manager's connectors and ids, which belong to the driver's thread, and the way onto it. */
final class Engines {
  final Driver driver;
  final ErrorLog errors = new ErrorLog(ConnectionManager.class);
  final Set<Negotiation> open = new HashSet<>();

  private final EngineOptions options;
  private final Supplier<List<Engine>> installed;
  private final Map<String, Connector> connectors = new HashMap<>();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private boolean closing;

  Engines(Driver driver, EngineOptions options, Supplier<List<Engine>> installed) {
    this.driver = driver;
    this.options = options;
    this.installed = installed;
  }

  Connector connector(String scheme) {
    return connectors.computeIfAbsent(scheme, _ -> find(scheme).open(driver, options));
  }

  /** Makes a call on the driver's thread, and passes on its result or exception. */
  <T> T call(Supplier<T> call) {
    if (driver.inThread()) {
      return whileOpen(call);
    }
    CompletableFuture<T> result = CompletableFuture.supplyAsync(() -> whileOpen(call), this::hand);
    try {
      // The driver may stop once the manager is closed, and would then never answer.
      CompletableFuture.anyOf(result, closed).join();
      if (!result.isDone()) {
        throw new Closed();
      }
      return result.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  void run(Runnable action) {
    call(
        () -> {
          action.run();
          return true;
        });
  }

  void runUnlessClosed(Runnable action) {
    try {
      run(action);
    } catch (Closed _) {
      // Closing the manager has done all that the action would.
    }
  }

  /** From the driver's thread. */
  void close() {
    closing = true;
    open.forEach(Negotiation::abandon);
    open.clear();
    for (Connector connector : connectors.values()) {
      try {
        connector.close();
      } catch (RuntimeException e) {
        errors.report("Closing an engine failed", e);
      }
    }
    connectors.clear();
    closed.complete(true);
  }

  private void hand(Runnable task) {
    if (!closed.isDone()) {
      driver.execute(task);
    }
  }

  private <T> T whileOpen(Supplier<T> call) {
    if (closing) {
      throw new Closed();
    }
    return call.get();
  }

  private Engine find(String scheme) {
    return installed.get().stream()
        .filter(engine -> engine.scheme().equals(scheme))
        .findFirst()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Reason.ENVIRONMENT,
                    "No engine serves "
                        + scheme
                        + "://: if the jars were merged, merge their META-INF/services files too"));
  }

  private static final class Closed extends RdmaException {
    private static final long serialVersionUID = 1;

    Closed() {
      super(Reason.CLOSED, "The connection manager is closed: open another");
    }
  }
}
