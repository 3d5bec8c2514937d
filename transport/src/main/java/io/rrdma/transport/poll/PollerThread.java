package io.rrdma.transport.poll;

import io.rrdma.verbs.driver.Driver;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The second thread of a dedicated loop, which only moves completions into the ring. */
final class PollerThread {
  private static final long FULL_RING_PAUSE_NS = 50_000;

  /** Where the thread sleeps, so that an adapter can wake it directly. */
  final Driver bed;

  private final CompletionRing ring;
  private final Driver drainer;
  private final Idler idler;
  private final Thread thread;
  private final BooleanSupplier lastLook = this::lastLook;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();

  private volatile boolean stopping;

  PollerThread(CompletionRing ring, Driver drainer, long sleepAfterNs, ThreadFactory factory) {
    this.ring = ring;
    this.drainer = drainer;
    idler = new Idler(sleepAfterNs);
    thread = factory.newThread(this::run);
    bed = new Driver();
    bed.lendTo(thread);
  }

  void start() {
    try {
      thread.start();
    } catch (RuntimeException | Error e) {
      bed.close();
      throw e;
    }
  }

  void wakeup() {
    bed.wakeup();
  }

  /** Returns once no queue is being polled. */
  void stop() {
    stopping = true;
    wakeup();
    while (!ended.isDone()) {
      Thread.yield(); // The caller is a loop, where Reactor's tools forbid a blocking call.
    }
  }

  private void run() {
    try (bed) {
      while (!stopping) {
        step();
      }
    } finally {
      ended.complete(null);
    }
  }

  private void step() {
    try {
      if (move()) {
        idler.onWork();
      } else if (idler.idle(System.nanoTime())) {
        sleep();
      }
    } catch (RuntimeException | Error e) {
      drainer.errors().report("Polling the completion queues failed", e);
    }
  }

  private boolean move() {
    if (!ring.fill()) {
      return false;
    }
    drainer.wakeup();
    return true;
  }

  private void sleep() {
    Thread.interrupted();
    if (ring.isFull()) {
      LockSupport.parkNanos(FULL_RING_PAUSE_NS);
      return;
    }
    bed.sleep(Long.MAX_VALUE, lastLook);
    idler.onWork();
  }

  private boolean lastLook() {
    ring.arm();
    return move() || stopping;
  }
}
