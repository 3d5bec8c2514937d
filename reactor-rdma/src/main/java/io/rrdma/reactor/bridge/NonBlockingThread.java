package io.rrdma.reactor.bridge;

import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.scheduler.NonBlocking;

/** A daemon thread on which Reactor refuses to block. */
public final class NonBlockingThread extends Thread implements NonBlocking {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  NonBlockingThread(String prefix, Runnable task) {
    super(null, task, prefix + NUMBERS.getAndIncrement(), 0, false);
    setDaemon(true);
  }

  public static Thread ofLoop(Runnable task) {
    return new NonBlockingThread("rrdma-loop-", task);
  }
}
