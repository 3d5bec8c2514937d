package io.rrdma.transport.seal;

import io.rrdma.transport.frame.Frames;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Passes a handshake back and forth between its loop and a few threads that the whole JVM shares.
 * For the loop's thread, which may look at the handshake while this is not busy.
 */
final class HandshakeRunner {
  /** Several times what the JDK accepts of a chain of certificates. */
  private static final int MOST_BYTES = 256 << 10;

  private static final ThreadPoolExecutor POOL = newPool();

  final TlsHandshake handshake;
  private final Executor loop;
  private final Runnable onStep;
  private final ByteQueue arrived = new ByteQueue();
  private @Nullable FutureTask<?> running;
  private int bytes;

  /** {@code onStep} runs on the loop each time that the handshake is back. */
  HandshakeRunner(TlsOffer offer, Executor loop, Runnable onStep) {
    this.loop = loop;
    this.onStep = onStep;
    handshake = new TlsHandshake(offer);
  }

  boolean isBusy() {
    return running != null;
  }

  /** Takes the peer's bytes. Throws if it sends more than any handshake needs. */
  void add(DirectBuffer source, int offset, int length) {
    bytes += length;
    if (bytes > MOST_BYTES) {
      throw Frames.violation("its TLS handshake does not end");
    }
    arrived.add(source, offset, length);
    if (running == null) {
      run();
    }
  }

  void run() {
    handOver();
    FutureTask<?> task =
        new FutureTask<>(
            () -> {
              handshake.advance();
              loop.execute(this::onReturned);
            },
            null);
    POOL.execute(task);
    running = task;
  }

  /** Interrupts what blocks, so that the thread comes free. No further step is reported. */
  void cancel() {
    if (running != null) {
      running.cancel(true);
      POOL.remove(running);
      running = null;
    }
  }

  private void onReturned() {
    if (running == null) {
      return;
    }
    running = null;
    onStep.run();
  }

  /**
   * Adds what has arrived meanwhile to the handshake's input, and returns whether there was any.
   */
  boolean handOver() {
    byte[] more = arrived.takeAll();
    handshake.input.add(more, 0, more.length);
    return more.length > 0;
  }

  private static ThreadPoolExecutor newPool() {
    int threads = Math.max(4, Runtime.getRuntime().availableProcessors() / 2);
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            200,
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("rrdma-handshake-", 0).daemon().factory());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
