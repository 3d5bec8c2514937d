package io.rrdma.transport.group;

import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Causes;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives a loop its thread: one of its own, or the application's. */
final class LoopThreads {
  /** So many failed turns, with no good second between any two, show that a loop cannot go on. */
  private static final int MOST_FAILURES = 100;

  private static final long RECOVERY_NS = 1_000_000_000;
  private static final long PEER_POLL_NS = 1_000_000;

  /** The loops that each application thread polls. */
  private static final ThreadLocal<List<LoopThreads>> POLLED =
      ThreadLocal.withInitial(CopyOnWriteArrayList::new);

  final CompletableFuture<Void> ended = new CompletableFuture<>();

  private final PollingLoop loop;
  private final Worker worker;
  private final TransportSettings settings;
  private final ErrorLog errors;
  private @Nullable Thread caller;
  private boolean polling;
  private int failures;
  private long failedNs;

  LoopThreads(Worker worker, PollingLoop loop, TransportSettings settings, ErrorLog errors) {
    this.errors = errors;
    this.worker = worker;
    this.loop = loop;
    this.settings = settings;
  }

  /** Starts the loop's own threads, and returns the one that runs the handlers. */
  Thread start(ThreadFactory factory) {
    Thread thread = factory.newThread(this::runToEnd);
    loop.driver().lendTo(thread);
    if (settings.dedicated) {
      loop.addPoller(factory);
    }
    thread.start();
    return thread;
  }

  boolean isPolledByCaller() {
    return settings.polledByCaller;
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
    POLLED.get().add(this);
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
    if (!settings.polledByCaller || !loop.inLoop() || polling || loop.isClosed()) {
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
    if (settings.polledByCaller && !loop.isClosed()) {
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
    return settings.polledByCaller && (caller == null || !caller.isAlive());
  }

  private void checkPoller() {
    if (!settings.polledByCaller) {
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
        if (settings.polledByCaller) {
          pollWithPeers();
        } else {
          loop.run();
        }
      } catch (RuntimeException | Error e) {
        onTurnFailed(e);
      }
    }
    finish();
  }

  /**
   * A close needs the peer's answer, which nobody else would give if this thread polls the peer.
   */
  private void pollWithPeers() {
    loop.await(PEER_POLL_NS);
    Thread.interrupted();
    for (LoopThreads other : POLLED.get()) {
      if (!other.polling && worker.isConnectedTo(other.worker)) {
        other.poll(0);
      }
    }
  }

  private void onTurnFailed(Throwable error) {
    long nowNs = System.nanoTime();
    failures = nowNs - failedNs < RECOVERY_NS ? failures + 1 : 1;
    failedNs = nowNs;
    try {
      errors.report("A loop's turn failed", error);
      if (failures >= MOST_FAILURES) {
        errors.report("A loop cannot go on, so its transport closes", error);
        RdmaException cause = RdmaException.of(error);
        loop.fail(
            new RdmaException(
                cause.reason(), "The transport's loop cannot go on. " + cause.getMessage(), error));
      }
    } catch (OutOfMemoryError e) {
      failures = Math.min(failures, MOST_FAILURES); // The next failure tries again.
    }
  }

  /** Runs only the tasks that free things, since a whole turn is what fails. */
  private void giveUp(RdmaException cause) {
    try {
      worker.giveUp(cause);
      long deadlineNs = System.nanoTime() + settings.closeTimeout.toNanos();
      while (!worker.isIdle() && System.nanoTime() - deadlineNs < 0) {
        loop.driver().runTasks();
      }
    } catch (RuntimeException | Error e) {
      errors.report("A failed loop could not free everything", e);
    }
  }

  private void finish() {
    try {
      POLLED.get().remove(this);
      RdmaException failure = loop.failure();
      if (failure != null) {
        giveUp(failure);
      }
      worker.finish();
    } finally {
      ended.complete(null);
    }
  }
}
