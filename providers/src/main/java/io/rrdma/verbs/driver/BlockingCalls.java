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

  /** For calls that wait for this host alone. The whole JVM shares it. */
  public static final Executor POOL = newPool();

  private BlockingCalls() {}

  public static <T> CompletableFuture<T> start(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, POOL);
  }

  /** For a call that waits for the network, and so needs a thread of its own. */
  public static Executor alone(String threadName) {
    return Thread.ofPlatform().name(threadName).daemon()::start;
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
