package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Handoff;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.Fuseable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a publisher's messages, as far as the peer asks for them and the connection has room. A
 * source that can be polled is polled. Any other is asked for one message, and then for batches.
 *
 * <p>Signals on the loop are sent at once, and those from other threads wait in a queue. All other
 * methods belong to the loop.
 */
final class Outflow<T> extends ReadyTask implements CoreSubscriber<T> {
  private static final int MAX_BATCH = 256;
  private static final Object COMPLETED = new Object();

  private final Exchange.OfCall call;
  private final Outbox outbox;
  private final Loop loop;
  private final Codec<T> codec;
  private final Context context;
  private final boolean single;

  private @Nullable Subscription subscription;
  private Fuseable.@Nullable QueueSubscription<T> polled;
  private @Nullable T polledEarly;

  /** The peer's demand that has not been passed to the source. */
  private long demand;

  /** What the source was asked for and has not given. */
  private int asked;

  private int batch = 1;
  private int largestBytes;
  private boolean starting;
  private boolean done;

  private volatile @Nullable Subscription lateSubscription;
  private volatile @Nullable Handoff<T> handoff;

  /** A {@code single} source is a {@code Mono}, whose value ends it. */
  Outflow(Exchange.OfCall call, Codec<T> codec, Context context, boolean single, long demand) {
    this.call = call;
    this.codec = codec;
    this.context = context;
    this.single = single;
    this.demand = demand;
    outbox = call.session().outbox;
    loop = call.session().loop;
  }

  void start(Publisher<? extends T> source) {
    starting = true;
    try {
      source.subscribe(this);
    } catch (Throwable e) {
      fail(e);
    }
    starting = false;
    pump();
  }

  void addDemand(long count) {
    demand = Operators.addCap(demand, count);
    loop.schedule(this);
  }

  /** Ignores the source from now on. */
  void mute() {
    done = true;
  }

  void cancel() {
    done = true;
    Subscription active = subscription;
    subscription = null;
    try {
      if (active != null) {
        active.cancel();
      }
      discardArrived();
    } catch (Throwable e) {
      Errors.subscriberThrew(e);
    }
  }

  /** Takes from the source what the demand and the connection allow. */
  void pump() {
    try {
      if (done || subscription == null) {
        return;
      }
      if (polled != null) {
        poll(polled);
      } else if (demand > 0 && asked <= batch / 2 && (single || outbox.hasRoom(call))) {
        ask(subscription);
      }
    } catch (Throwable e) {
      fail(Exceptions.unwrap(e));
    }
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  @SuppressWarnings("unchecked")
  public void onSubscribe(Subscription offered) {
    if (!loop.inLoop()) {
      lateSubscription = offered;
      loop.schedule(this);
    } else if (done || subscription != null) {
      offered.cancel();
    } else {
      subscription = offered;
      if (!single
          && offered instanceof Fuseable.QueueSubscription<?> queue
          && queue.requestFusion(Fuseable.SYNC) == Fuseable.SYNC) {
        polled = (Fuseable.QueueSubscription<T>) queue;
      }
      if (!starting) {
        loop.schedule(this);
      } else if (polled == null) {
        // Before the source starts: thenMany can lose a request that races with its first part.
        pump();
      }
    }
  }

  @Override
  public void onNext(T message) {
    if (isInOrderOnLoop()) {
      accept(message);
      return;
    }
    if (!handoff().offer(message)) {
      Operators.onDiscard(message, context);
      onError(overflow());
    }
    loop.schedule(this);
  }

  @Override
  public void onComplete() {
    onTerminal(COMPLETED);
  }

  @Override
  public void onError(Throwable error) {
    onTerminal(error);
  }

  @Override
  protected void onReady() {
    Subscription late = lateSubscription;
    if (late != null) {
      lateSubscription = null;
      if (done) {
        late.cancel();
      } else {
        subscription = late;
      }
    }
    Handoff<T> arrived = handoff;
    Object signal = arrived == null ? null : arrived.drain(this::accept);
    if (signal == null) {
      pump();
    } else {
      end(signal);
    }
  }

  private boolean isInOrderOnLoop() {
    Handoff<T> arrived = handoff;
    return loop.inLoop() && (arrived == null || arrived.isEmpty());
  }

  /** Signals come one after another, so only one thread at a time gets here. */
  private Handoff<T> handoff() {
    Handoff<T> arrived = handoff;
    if (arrived == null) {
      arrived = new Handoff<>(single ? 1 : MAX_BATCH);
      handoff = arrived;
    }
    return arrived;
  }

  private void onTerminal(Object signal) {
    if (isInOrderOnLoop()) {
      end(signal);
    } else {
      handoff().end(signal);
      loop.schedule(this);
    }
  }

  private void poll(Fuseable.QueueSubscription<T> source) {
    for (int left = nextBatch(); !done; left--) {
      // Only a poll shows that the source has ended, and its end needs no demand.
      if ((demand == 0 && (polledEarly != null || !source.isEmpty())) || !outbox.hasRoom(call)) {
        return;
      }
      if (left == 0) {
        loop.schedule(this);
        return;
      }
      T message = polledEarly == null ? source.poll() : polledEarly;
      polledEarly = null;
      if (message == null) {
        end(COMPLETED);
      } else if (demand == 0) {
        polledEarly = message;
      } else {
        spend(1);
        send(message);
      }
    }
  }

  private void ask(Subscription source) {
    int count = (int) Math.min(demand, nextBatch() - asked);
    if (count > 0) {
      spend(count);
      asked += count;
      source.request(count);
    }
  }

  private int nextBatch() {
    if (largestBytes > 0) {
      batch = Math.clamp(outbox.batchBytes() / largestBytes, 1, MAX_BATCH);
      largestBytes = 0;
    }
    return batch;
  }

  private void spend(int count) {
    if (demand != Long.MAX_VALUE) {
      demand -= count;
    }
  }

  private void accept(T message) {
    if (done || asked == 0) {
      Operators.onDiscard(message, context);
      if (!done) {
        fail(overflow());
      }
      return;
    }
    asked--;
    send(message);
    if (asked <= batch / 2 && demand > 0) {
      loop.schedule(this);
    }
  }

  private void send(T message) {
    try {
      int bytes = outbox.sendMessage(call, single ? Frames.LAST : Frames.NEXT, codec, message);
      largestBytes = Math.max(largestBytes, bytes);
    } catch (RdmaException e) {
      cancel();
      call.onMessageFailed(e);
      return;
    }
    if (single) {
      done = true;
      subscription = null;
      call.onSourceComplete(true);
    }
  }

  private void end(Object signal) {
    if (done) {
      return;
    }
    done = true;
    subscription = null;
    if (signal instanceof Throwable error) {
      call.onSourceError(error);
    } else {
      call.onSourceComplete(false);
    }
  }

  private void fail(Throwable error) {
    if (!done) {
      cancel();
      call.onSourceError(error);
    }
  }

  private void discardArrived() {
    Handoff<T> arrived = handoff;
    if (arrived != null) {
      arrived.drain(message -> Operators.onDiscard(message, context));
    }
    if (polledEarly != null) {
      Operators.onDiscard(polledEarly, context);
      polledEarly = null;
    }
  }

  private static IllegalStateException overflow() {
    return Exceptions.failWithOverflow("The publisher gave more messages than it was asked for");
  }
}
