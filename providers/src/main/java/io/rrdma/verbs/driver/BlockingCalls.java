package io.rrdma.verbs.driver;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Runs calls that may block. Continue with an {@code Async} stage on the driver to get back to its
 * thread. No thread stays idle.
 */
public final class BlockingCalls {
  private static final int THREADS = 4;
  private static final Executor POOL = newPool();

  private BlockingCalls() {}

  /** Starts a call that waits for this host alone, on a small pool that the whole JVM shares. */
  public static <T> CompletableFuture<T> start(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, POOL);
  }

  /** Starts a call that waits for the network, on its own thread, so that it holds up no other. */
  public static <T> CompletableFuture<T> startAlone(String threadName, Supplier<T> call) {
    return CompletableFuture.supplyAsync(
        call, Thread.ofPlatform().name(threadName).daemon()::start);
  }

  private static Executor newPool() {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            200,
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("rrdma-control-", 0).daemon().factory());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
