package io.rrdma.reactor.call;

import io.rrdma.transport.loop.Loop;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.scheduler.Schedulers;

/**
 * Waits for one reply, and fails as Reactor's {@code block} does. It stays awake for about as long
 * as a quick call takes, since parking and waking cost several times that.
 */
final class BlockingReply<T> implements CoreSubscriber<T> {
  private static final long AWAKE_NS = 20_000;

  private final Loop loop;
  private @Nullable Subscription subscription;
  private @Nullable T value;
  private @Nullable Throwable error;
  private volatile boolean done;
  private volatile @Nullable Thread parked;

  BlockingReply(Loop loop) {
    this.loop = loop;
  }

  static <T> @Nullable T block(CorePublisher<T> call, Loop loop, @Nullable Duration timeout) {
    if (loop.inLoop() || Schedulers.isInNonBlockingThread()) {
      throw new IllegalStateException(
          "block() would stop "
              + Thread.currentThread().getName()
              + ", which must keep running: return the Mono, or use Routes.blocking");
    }
    BlockingReply<T> reply = new BlockingReply<>(loop);
    call.subscribe(reply);
    return reply.await(timeout);
  }

  @Override
  public void onSubscribe(Subscription offered) {
    subscription = offered;
    offered.request(Long.MAX_VALUE);
  }

  @Override
  public void onNext(T reply) {
    value = reply;
  }

  @Override
  public void onError(Throwable failure) {
    error = failure;
    onComplete();
  }

  @Override
  public void onComplete() {
    done = true;
    LockSupport.unpark(parked);
    if (loop.inLoop()) {
      loop.onHandOver();
    }
  }

  @Nullable T await(@Nullable Duration timeout) {
    long limitNs = timeout == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout);
    long awakeNs = Thread.currentThread().isVirtual() ? 0 : AWAKE_NS;
    for (long startNs = System.nanoTime(); !done; ) {
      long waitedNs = System.nanoTime() - startNs;
      if (Thread.currentThread().isInterrupted()) {
        throw giveUp(Exceptions.propagate(new InterruptedException()));
      } else if (waitedNs >= limitNs) {
        String message = "Timeout on blocking read for " + limitNs + " NANOSECONDS";
        throw giveUp(new IllegalStateException(message, new TimeoutException(message)));
      } else if (waitedNs < awakeNs) {
        Thread.yield(); // Not a spin: the loop may need this core.
      } else if (parked == null) {
        parked = Thread.currentThread();
      } else {
        LockSupport.parkNanos(this, limitNs - waitedNs);
      }
    }
    if (error != null) {
      RuntimeException thrown = Exceptions.propagate(error);
      thrown.addSuppressed(new Exception("#block terminated with an error"));
      throw thrown;
    }
    return value;
  }

  private RuntimeException giveUp(RuntimeException cause) {
    Objects.requireNonNull(subscription).cancel();
    return cause;
  }
}
