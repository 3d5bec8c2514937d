package io.rrdma.reactor.bridge;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/** Polls a completion queue by its one subscriber's demand. */
public final class CompletionFlux extends Flux<Completion> {
  private static final int BATCH = 16;
  private static final long SPIN_NS = TimeUnit.MICROSECONDS.toNanos(50);

  /** Closing a queue notifies nobody, so a sleeping poller looks again this often. */
  private static final long NAP_NS = TimeUnit.MILLISECONDS.toNanos(200);

  private static final Map<CompletionQueue, Poller> POLLERS = new ConcurrentHashMap<>();

  private final CompletionQueue queue;

  public CompletionFlux(CompletionQueue queue) {
    this.queue = queue;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Completion> subscriber) {
    Poller poller = new Poller(queue, subscriber);
    if (!poller.equals(POLLERS.merge(queue, poller, (old, _) -> old.cancelled ? poller : old))) {
      Operators.error(
          subscriber,
          new IllegalStateException(
              "This completion queue already has a subscriber: use publish() to share it"));
      return;
    }
    try {
      subscriber.onSubscribe(poller);
    } finally {
      poller.thread.start();
    }
  }

  private static final class Poller implements Subscription {
    private final CompletionQueue queue;
    private CoreSubscriber<? super Completion> subscriber;
    private final Thread thread = new NonBlockingThread("rrdma-completions-", this::run);
    private final AtomicLong demand = new AtomicLong();
    private final Queue<Completion> batch = new ArrayDeque<>();
    private volatile boolean cancelled;

    Poller(CompletionQueue queue, CoreSubscriber<? super Completion> subscriber) {
      this.queue = queue;
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (Operators.validate(count) && demand.getAndAccumulate(count, Operators::addCap) == 0) {
        LockSupport.unpark(thread);
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
      LockSupport.unpark(thread);
    }

    private void run() {
      RuntimeException failure = pollUntilCancelled();
      POLLERS.remove(queue, this);
      if (cancelled || failure == null) {
        subscriber = Operators.emptySubscriber(); // The queue's notification still refers to this.
        return;
      }
      if (failure instanceof RdmaException known && known.reason() == RdmaException.Reason.CLOSED) {
        subscriber.onComplete();
      } else {
        subscriber.onError(failure);
      }
    }

    private @Nullable RuntimeException pollUntilCancelled() {
      try (Device.Registration _ = queue.device().onEvent(_ -> LockSupport.unpark(thread))) {
        POLLERS.computeIfPresent(queue, this::takeNotification);
        Consumer<Completion> collect = completion -> batch.add(completion.copy());
        boolean armed = false;
        for (long busyNs = System.nanoTime(); !cancelled; ) {
          // With no demand the poll takes nothing, and still finds a queue that is closed or dead.
          int limit = (int) Math.min(demand.get(), BATCH);
          if (queue.poll(collect, limit) > 0) {
            deliver();
            busyNs = System.nanoTime();
            armed = false;
          } else if (limit == 0 || armed) {
            nap();
            armed = false;
          } else if (System.nanoTime() - busyNs >= SPIN_NS) {
            queue.arm(false);
            armed = true;
          }
        }
        return null;
      } catch (RuntimeException e) {
        return e;
      }
    }

    private void nap() {
      Thread.interrupted(); // A set flag would turn the nap into a spin.
      LockSupport.parkNanos(this, NAP_NS);
    }

    /** A poller that was cancelled and replaced must not take it from its successor. */
    private Poller takeNotification(CompletionQueue polled, Poller present) {
      if (present.equals(this)) {
        polled.onNotification(() -> LockSupport.unpark(thread));
      }
      return present;
    }

    /** Runs outside the poll, where the subscriber is free to use the device. */
    private void deliver() {
      int count = batch.size();
      for (Completion completion = batch.poll(); completion != null; completion = batch.poll()) {
        if (cancelled) {
          Operators.onDiscard(completion, subscriber.currentContext());
        } else {
          subscriber.onNext(completion);
        }
      }
      demand.updateAndGet(left -> left == Long.MAX_VALUE ? left : left - count);
    }
  }
}
