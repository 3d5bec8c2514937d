package io.rrdma.reactor.rsocket;

import io.netty.buffer.ByteBuf;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * The frames for RSocket, which it gets on the loop and retains if it wants to keep them. They wait
 * here only during the set-up: after that its demand is unbounded.
 */
final class FrameReceiver extends Flux<ByteBuf> implements Subscription {
  /** A frame can lead to more, so the loop takes a turn in between. */
  private static final int FRAMES_PER_TURN = 64;

  private final FrameQueue queue;
  private final Runnable wakeUp;
  private final AtomicBoolean subscribed = new AtomicBoolean();
  private final AtomicBoolean completed = new AtomicBoolean();
  private final AtomicLong demand = new AtomicLong();
  private volatile @Nullable CoreSubscriber<? super ByteBuf> subscriber;
  private volatile boolean cancelled;
  private volatile boolean ended;

  FrameReceiver(long maxQueuedBytes, Runnable wakeUp) {
    this.wakeUp = wakeUp;
    queue = new FrameQueue(maxQueuedBytes);
  }

  @Override
  public void subscribe(CoreSubscriber<? super ByteBuf> actual) {
    if (!subscribed.compareAndSet(false, true)) {
      Operators.complete(
          actual); // RSocket subscribes again to drain a connection that it gives up.
      return;
    }
    actual.onSubscribe(this);
    subscriber = actual;
    if (ended) {
      complete();
    } else {
      wakeUp.run();
    }
  }

  @Override
  public void request(long count) {
    if (Operators.validate(count)) {
      demand.accumulateAndGet(count, Operators::addCap);
      wakeUp.run();
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
    queue.end();
  }

  /** Passes on a frame, whose reference stays the caller's. Returns false for lack of room. */
  boolean deliver(ByteBuf frame) {
    CoreSubscriber<? super ByteBuf> ready = ready();
    if (ready != null && queue.isEmpty()) {
      emit(ready, frame);
    } else if (queue.isFull()) {
      return false;
    } else {
      add(frame.retain());
    }
    return true;
  }

  /** Takes over a frame from any thread, to pass it on later. */
  void add(ByteBuf frame) {
    queue.add(frame);
    wakeUp.run();
  }

  void drain() {
    if (!drain(FRAMES_PER_TURN)) {
      wakeUp.run();
    }
  }

  void end() {
    try {
      drain(Integer.MAX_VALUE);
    } finally {
      queue.end();
      ended = true;
      complete();
    }
  }

  /** Returns false if it stopped at the limit. */
  private boolean drain(int limit) {
    for (int i = 0; i < limit; i++) {
      CoreSubscriber<? super ByteBuf> ready = ready();
      ByteBuf frame = ready == null ? null : queue.poll();
      if (ready == null || frame == null) {
        return true;
      }
      try {
        emit(ready, frame);
      } finally {
        frame.release();
      }
    }
    return false;
  }

  private @Nullable CoreSubscriber<? super ByteBuf> ready() {
    return cancelled || demand.get() == 0 ? null : subscriber;
  }

  private void emit(CoreSubscriber<? super ByteBuf> ready, ByteBuf frame) {
    if (demand.get() != Long.MAX_VALUE) {
      demand.updateAndGet(left -> left == Long.MAX_VALUE ? left : left - 1);
    }
    ready.onNext(frame);
  }

  private void complete() {
    CoreSubscriber<? super ByteBuf> actual = subscriber;
    if (actual != null && !cancelled && completed.compareAndSet(false, true)) {
      actual.onComplete();
    }
  }
}
