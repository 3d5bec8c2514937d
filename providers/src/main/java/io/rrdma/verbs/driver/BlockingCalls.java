package io.rrdma.verbs.driver;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The small pool for calls that may block, such as resolving a name. It has no idle threads. */
public final class BlockingCalls {
  private static final int THREADS = 4;
  private static final Executor POOL = newPool();

  private BlockingCalls() {}

  /**
   * Starts a call. Continue with an {@code Async} stage on the driver to get back to its thread.
   */
  public static <T> CompletableFuture<T> start(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, POOL);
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
