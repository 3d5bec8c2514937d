package io.rrdma.transport;

import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.driver.ErrorLog;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives a loop its thread: one of its own, or the application's. */
final class LoopThreads {
  private static final ErrorLog ERRORS = new ErrorLog(Loop.class);

  final CompletableFuture<Void> ended = new CompletableFuture<>();

  private final Loop loop;
  private final ConnectionManager manager;
  private final Threading threading;
  private @Nullable Thread caller;
  private boolean polling;

  LoopThreads(Loop loop, ConnectionManager manager, Threading threading) {
    this.loop = loop;
    this.manager = manager;
    this.threading = threading;
  }

  /** Starts the loop's own threads, and returns the one that runs the handlers. */
  Thread start(ThreadFactory factory) {
    Thread thread = factory.newThread(this::runToEnd);
    loop.driver().lendTo(thread);
    if (threading == Threading.DEDICATED) {
      loop.addPoller(factory);
    }
    thread.start();
    return thread;
  }

  /** Frees a loop that never got its thread. */
  void abandon() {
    loop.driver().lendTo(Thread.currentThread());
    finish();
  }

  /** Makes the calling thread the loop's, if it has none alive and is the application's to run. */
  synchronized boolean adoptCaller() {
    if (!isVacant()) {
      return false;
    }
    caller = Thread.currentThread();
    loop.driver().lendTo(caller);
    return true;
  }

  /** Makes a call that needs the loop's thread to turn, standing in for it if nobody polls yet. */
  <T> T call(Supplier<T> call) {
    synchronized (this) {
      if (isVacant()) {
        loop.driver().lendTo(Thread.currentThread());
        try {
          return call.get();
        } finally {
          loop.driver().lendTo(null);
        }
      }
    }
    return call.get();
  }

  /** Takes one turn for the application, first sleeping up to {@code timeoutNs} for work. */
  int poll(long timeoutNs) {
    if (threading != Threading.CALLER || !loop.inLoop() || polling || loop.isClosed()) {
      checkPoller();
    }
    polling = true;
    try {
      int work = loop.poll();
      return work == 0 && timeoutNs > 0 ? loop.await(timeoutNs) : work;
    } finally {
      polling = false;
      if (loop.isStopping()) {
        finish();
      }
    }
  }

  /** Throws unless the calling thread may wait for the loop to end. */
  void checkCloser() {
    if (threading == Threading.CALLER && !loop.isClosed()) {
      requireCaller("close the transport");
    }
  }

  /** Turns the application's loop until it has ended, unless a handler is the caller. */
  void awaitEnd() {
    if (!polling && !loop.isClosed()) {
      polling = true;
      boolean interrupted = Thread.interrupted();
      runToEnd();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private boolean isVacant() {
    return threading == Threading.CALLER && (caller == null || !caller.isAlive());
  }

  private void checkPoller() {
    if (threading != Threading.CALLER) {
      throw new IllegalStateException(
          "This transport has threads of its own: to poll it, build it with Threading.CALLER");
    }
    if (loop.isClosed()) {
      throw Causes.transportClosed();
    }
    requireCaller("poll");
    if (polling) {
      throw new IllegalStateException("A handler must not poll: return from it instead");
    }
  }

  private void requireCaller(String action) {
    if (!loop.inLoop() && !adoptCaller()) {
      throw new IllegalStateException(
          "Another thread polls this transport, so only that one may "
              + action
              + " while it lives");
    }
  }

  private void runToEnd() {
    while (!loop.isStopping()) {
      try {
        loop.run();
      } catch (RuntimeException | Error e) {
        ERRORS.report("A loop's turn failed", e);
      }
    }
    finish();
  }

  private void finish() {
    try {
      loop.finish();
      Teardown.close(manager);
      loop.driver().close();
    } finally {
      ended.complete(null);
    }
  }
}
