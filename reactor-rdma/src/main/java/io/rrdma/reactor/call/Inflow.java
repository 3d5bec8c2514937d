package io.rrdma.reactor.call;

import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Delivers a call's messages to a subscriber, and gathers its demand for the peer. The demand
 * crosses the wire exactly, so nothing is queued here.
 *
 * <p>Any thread may request or cancel. The loop, and the subscribing thread inside {@code
 * onSubscribe}, do so without an atomic instruction. The other methods belong to the loop.
 */
final class Inflow<T> extends ReadyTask implements Subscription {
  private static final VarHandle ADDED = field("added", long.class);
  private static final VarHandle EARLY = field("early", Object.class);

  private final OpenCall call;
  private final Loop loop;
  private CoreSubscriber<? super T> subscriber;
  private @Nullable Thread subscribing;
  private boolean started;
  private boolean done;

  /** Requested, and not yet told to the peer. */
  private long unannounced;

  /** What the peer may still send. */
  private long granted;

  /** Requested by other threads, and not yet seen by the loop. */
  private volatile long added;

  /** A single reply that came before any demand. Whoever takes it delivers it. */
  private volatile @Nullable Object early;

  private volatile boolean cancelled;

  Inflow(OpenCall call, Loop loop, CoreSubscriber<? super T> subscriber) {
    this.call = call;
    this.loop = loop;
    this.subscriber = subscriber;
  }

  /** Signals {@code onSubscribe}, on the subscribing thread, before the loop is given the call. */
  void greet() {
    subscribing = Thread.currentThread();
    subscriber.onSubscribe(this);
    subscribing = null;
  }

  /** Takes over from the subscribing thread. */
  void start() {
    started = true;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void request(long count) {
    if (!Operators.validate(count)) {
      return;
    }
    if (subscribing == Thread.currentThread()) {
      unannounced = Operators.addCap(unannounced, count);
    } else if (loop.inLoop() && started && !done) {
      unannounced = Operators.addCap(unannounced, count);
      loop.schedule(this);
    } else {
      for (long old = added; !ADDED.compareAndSet(this, old, Operators.addCap(old, count)); ) {
        old = added;
      }
      deliverEarly();
      loop.schedule(this);
    }
  }

  @Override
  public void cancel() {
    // Another thread may see a stale `done`, which only costs the loop a look.
    if (!cancelled && !(done && early == null)) {
      cancelled = true;
      loop.schedule(this);
    }
  }

  @Override
  protected void onReady() {
    if (!started || done) {
      return;
    }
    if (cancelled) {
      done = true;
      subscriber = Operators.emptySubscriber(); // A duplex call goes on, and must not keep it.
      call.onCancel();
    } else {
      call.onDemand();
    }
  }

  @Override
  protected void onThrown(Throwable error) {
    call.onFailure(RdmaException.of(error));
  }

  boolean isOpen() {
    return !done && !cancelled;
  }

  Context context() {
    return subscriber.currentContext();
  }

  /** Returns the demand that is new, which the caller must tell the peer. */
  long announce() {
    long count =
        added == 0 ? unannounced : Operators.addCap(unannounced, (long) ADDED.getAndSet(this, 0L));
    unannounced = 0;
    if (granted == Long.MAX_VALUE) {
      return 0;
    }
    granted = Operators.addCap(granted, count);
    return count;
  }

  /** Returns all demand so far, for a call that has not been sent. */
  long announceAll() {
    announce();
    return granted;
  }

  /** Counts a message that has arrived, and says whether anyone still wants it. */
  boolean admit() {
    if (granted == 0) {
      throw new CallViolation("more messages than were asked for");
    }
    if (granted != Long.MAX_VALUE) {
      granted--;
    }
    return isOpen();
  }

  void next(T message) {
    try {
      subscriber.onNext(message);
    } catch (Throwable e) {
      cancel();
      onSubscriberThrew(e);
    }
  }

  /** Delivers a request's only reply, at once or when it is asked for. */
  void last(T message) {
    if (done) {
      return;
    }
    done = true;
    if (unannounced > 0) {
      deliver(message);
    } else {
      early = message;
      if (added > 0) {
        deliverEarly();
      }
    }
  }

  /** Completes, or with an error fails. Before {@link #start} the subscribing thread may call. */
  void finish(@Nullable Throwable error) {
    boolean wanted = isOpen();
    done = true;
    if (wanted && error != null) {
      fail(error);
    } else if (wanted) {
      try {
        subscriber.onComplete();
      } catch (Throwable e) {
        onSubscriberThrew(e);
      }
    }
  }

  private static VarHandle field(String name, Class<?> type) {
    return ConstantBootstraps.fieldVarHandle(
        MethodHandles.lookup(), name, VarHandle.class, Inflow.class, type);
  }

  @SuppressWarnings("unchecked")
  private void deliverEarly() {
    if (early != null) {
      T message = (T) EARLY.getAndSet(this, (Object) null);
      if (message != null) {
        deliver(message);
      }
    }
  }

  private void deliver(T message) {
    try {
      if (cancelled) {
        Operators.onDiscard(message, context());
      } else {
        subscriber.onNext(message);
        subscriber.onComplete();
      }
    } catch (Throwable e) {
      onSubscriberThrew(e);
    }
  }

  /**
   * An operator rethrows a fatal error of its function in place of signalling it. Whoever waits
   * behind that operator, such as the caller of a handler, is still told.
   */
  private void onSubscriberThrew(Throwable error) {
    if (Exceptions.isJvmFatal(error)) {
      fail(error);
    } else {
      call.errors.subscriberThrew(error);
    }
  }

  private void fail(Throwable error) {
    try {
      subscriber.onError(error);
    } catch (Throwable e) {
      call.errors.subscriberThrew(e);
    }
  }
}
