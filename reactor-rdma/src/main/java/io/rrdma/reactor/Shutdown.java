package io.rrdma.reactor;

import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Drains and closes an endpoint, on a thread of its own, since a handler may be the one to ask. */
final class Shutdown {
  private final Endpoint endpoint;
  private final boolean ownsTransport;
  private final Duration drainTimeout;
  private final AtomicBoolean begun = new AtomicBoolean();
  private final AtomicBoolean intakeStopped = new AtomicBoolean();

  /** One for each session, and one until the intake has stopped. */
  private final AtomicInteger holds = new AtomicInteger(1);

  private final CountDownLatch drainOver = new CountDownLatch(1);
  private final CompletableFuture<Void> quiet = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Signal closed;
  private volatile @Nullable RdmaException failure;
  private volatile boolean hurried;

  Shutdown(Endpoint endpoint, boolean ownsTransport, Duration drainTimeout) {
    this.endpoint = endpoint;
    closed = new Signal(endpoint.errors);
    this.ownsTransport = ownsTransport;
    this.drainTimeout = drainTimeout;
  }

  boolean hasBegun() {
    return begun.get();
  }

  /** Returns false if it is too late, as for a connection that was being set up at the close. */
  boolean tryHold() {
    return holds.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  void release() {
    if (holds.decrementAndGet() == 0) {
      drainOver.countDown();
      quiet.complete(null);
    }
  }

  void onIntakeStopped() {
    if (!intakeStopped.getAndSet(true)) {
      release();
    }
  }

  Mono<Void> whenClosed() {
    return closed.when();
  }

  void drain() {
    if (!begun.getAndSet(true)) {
      Thread.ofPlatform().name("rrdma-shutdown").daemon().start(this::run);
    }
  }

  /**
   * The endpoint can take nothing new. Calls that can still finish do, and the close then fails.
   */
  void fail(RdmaException cause) {
    failure = cause;
    drain();
  }

  void close() {
    boolean mayWait = !Schedulers.isInNonBlockingThread();
    hurried = true;
    if (mayWait) {
      endpoint.stopListening();
    }
    drainOver.countDown();
    drain();
    if (mayWait && ownsTransport) {
      ended.join();
    }
  }

  private void run() {
    try {
      endpoint.stopListening();
      boolean timedOut = !hurried && !awaitDrain();
      RdmaException cause =
          timedOut
              ? new RdmaException(
                  RdmaException.Reason.CLOSED,
                  "The " + endpoint.role() + " drained for longer than drainTimeout allows")
              : Errors.closed(endpoint.role());
      endpoint.stopIntake();
      endpoint.sessions.forEach(session -> session.execute(() -> session.close(cause)));
      quiet.join();
      if (ownsTransport) {
        endpoint.transport().close();
      }
    } finally {
      ended.complete(null);
      closed.fire(failure);
    }
  }

  private boolean awaitDrain() {
    endpoint.startDraining();
    try {
      return drainOver.await(drainTimeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      return true; // Whoever interrupts this thread wants the close to come now.
    }
  }
}
