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
 * Waits for one reply, and fails as Reactor's {@code block} does. While calls are quick it stays
 * awake, since parking and waking cost several times as much as they do.
 */
final class BlockingReply<T> implements CoreSubscriber<T> {
  private final Loop loop;
  private final Patience patience;
  private final VirtualWakeUps wakeUps;
  private @Nullable Subscription subscription;
  private @Nullable T value;
  private @Nullable Throwable error;
  private volatile boolean done;
  private volatile @Nullable Thread parked;

  BlockingReply(Loop loop, Patience patience, VirtualWakeUps wakeUps) {
    this.loop = loop;
    this.patience = patience;
    this.wakeUps = wakeUps;
  }

  @Nullable T block(CorePublisher<T> call, @Nullable Duration timeout) {
    if (loop.inLoop() || Schedulers.isInNonBlockingThread()) {
      throw new IllegalStateException(
          "block() would stop "
              + Thread.currentThread().getName()
              + ", which must keep running: return the Mono, or use Routes.blocking");
    }
    call.subscribe(this);
    return await(timeout);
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
    Thread waiter = parked;
    if (!loop.inLoop()) {
      LockSupport.unpark(waiter);
    } else if (waiter != null && waiter.isVirtual()) {
      wakeUps.add(waiter);
    } else {
      LockSupport.unpark(waiter);
      loop.onHandOver();
    }
  }

  @Nullable T await(@Nullable Duration timeout) {
    long limitNs =
        timeout == null ? Long.MAX_VALUE : Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    long startNs = System.nanoTime();
    // A virtual thread's yield would keep its carrier on the core, which the loop may need.
    if (!done && !Thread.currentThread().isVirtual() && patience.staysAwake()) {
      stayAwake(startNs, limitNs);
    }
    if (!done) {
      park(startNs, limitNs);
    }
    if (error != null) {
      RuntimeException thrown = Exceptions.propagate(error);
      thrown.addSuppressed(new Exception("#block terminated with an error"));
      throw thrown;
    }
    return value;
  }

  private void stayAwake(long startNs, long limitNs) {
    long waitedNs = 0;
    for (int yields = 0; !done && Patience.lasts(waitedNs, yields); yields++) {
      if (waitedNs >= limitNs || Thread.currentThread().isInterrupted()) {
        return;
      }
      Thread.yield(); // Not a spin: the loop may need this core.
      waitedNs = System.nanoTime() - startNs;
    }
    patience.onStayedAwake(startNs, waitedNs, done);
  }

  private void park(long startNs, long limitNs) {
    parked = Thread.currentThread();
    while (!done) {
      long leftNs = limitNs - (System.nanoTime() - startNs);
      if (Thread.currentThread().isInterrupted()) {
        throw giveUp(Exceptions.propagate(new InterruptedException()));
      } else if (limitNs == Long.MAX_VALUE) {
        LockSupport.park(this); // With a time, a virtual thread would wake the JDK's timer thread.
      } else if (leftNs > 0) {
        LockSupport.parkNanos(this, leftNs);
      } else {
        String message = "Timeout on blocking read for " + limitNs + " NANOSECONDS";
        throw giveUp(new IllegalStateException(message, new TimeoutException(message)));
      }
    }
  }

  private RuntimeException giveUp(RuntimeException cause) {
    Objects.requireNonNull(subscription).cancel();
    return cause;
  }
}
