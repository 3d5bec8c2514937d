package io.rrdma.verbs.driver;

import java.util.concurrent.CompletableFuture;

/** A daemon thread that only runs a driver, for devices and managers that belong to no loop. */
public final class DriverThread implements AutoCloseable {
  private final Driver driver = new Driver();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile boolean stopping;

  public DriverThread(String name) {
    Thread thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
    driver.lendTo(thread);
    thread.start();
  }

  public Driver driver() {
    return driver;
  }

  /** Runs the tasks already given, and waits for the thread unless it is the caller. */
  @Override
  public void close() {
    stopping = true;
    driver.wakeup();
    if (!driver.inThread()) {
      ended.join();
    }
  }

  private void run() {
    try (driver) {
      while (!stopping) {
        Thread.interrupted(); // A selector does not sleep while the flag is set.
        driver.sleep(Long.MAX_VALUE, () -> stopping);
      }
    } finally {
      ended.complete(null);
    }
  }
}
