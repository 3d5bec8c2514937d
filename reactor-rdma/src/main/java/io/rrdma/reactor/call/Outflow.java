package io.rrdma.reactor.call;

import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Queue;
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
 * source that can be polled is polled. Any other is asked for one message, and then for batches
 * that grow.
 *
 * <p>Signals on the loop are sent at once, and those from other threads wait in a queue. All other
 * methods belong to the loop.
 */
final class Outflow<T> extends ReadyTask implements CoreSubscriber<T> {
  private static final int MAX_BATCH = 256;
  private static final int BATCH_GROWTH = 8;

  /** What a message is taken to be before its route has had one. */
  private static final int UNKNOWN_BYTES = 256 << 10;

  private static final Object COMPLETED = new Object();

  private final OpenCall call;
  private final Outbox outbox;
  private final Loop loop;
  private final MessageFormat<T> format;
  private final Context context;
  private final boolean single;
  private final int type;
  private final Asker asker = new Asker();

  /** The source, while it is being subscribed to. */
  private @Nullable Publisher<? extends T> starting;

  private volatile @Nullable Subscription subscription;
  private Fuseable.@Nullable QueueSubscription<T> polled;

  /** Messages that came before their demand: polled, asked for ahead, or doubled by Reactor. */
  private @Nullable Queue<T> early;

  /** The peer's demand that has not been passed to the source. */
  private long demand;

  /** What the source was asked for and has not given. */
  private int asked;

  /** How many more than that it may give, to wait as early ones. */
  private int excusable;

  /** Null until the source has answered later than it was asked. */
  private @Nullable Reach reach;

  private int batch = 1;
  private int largestBytes;

  /** The size of its latest messages, or 0 before the first. */
  private int recentBytes;

  private boolean completed;
  private volatile boolean done;
  private volatile @Nullable Handoff<T> handoff;

  /** Unless the kind of call is a stream or duplex, the source is a {@code Mono}. */
  Outflow(
      OpenCall call,
      Outbox outbox,
      MessageFormat<T> format,
      Context context,
      int kind,
      long demand) {
    this.call = call;
    this.outbox = outbox;
    this.format = format;
    this.context = context;
    single = CallFrames.hasOneReply(kind);
    type = kind == CallFrames.REQUEST ? CallFrames.LAST : CallFrames.NEXT;
    this.demand = demand;
    loop = call.loop;
    if (!single) {
      call.markAsStream();
    }
  }

  void start(Publisher<? extends T> source) {
    starting = source;
    OpenCall outer = FatalErrors.enter(call);
    try {
      source.subscribe(this);
    } catch (Throwable e) {
      fail(Exceptions.unwrap(e));
    } finally {
      FatalErrors.enter(outer);
      starting = null;
    }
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
    releaseRoom();
    Subscription active = subscription;
    subscription = null;
    try {
      if (active != null) {
        active.cancel();
      }
      discardArrived();
    } catch (Throwable e) {
      call.errors.subscriberThrew(e);
    }
  }

  /** Takes from the source what the demand and the connection allow. */
  void pump() {
    if (done) {
      return;
    }
    OpenCall outer = FatalErrors.enter(call);
    try {
      if (!sendEarly()) {
        return;
      } else if (completed) {
        end(COMPLETED);
      } else if (polled != null) {
        poll(polled);
      } else if (demand > 0 && asked <= batch / 2) {
        ask();
      }
    } catch (Throwable e) {
      fail(Exceptions.unwrap(e));
    } finally {
      FatalErrors.enter(outer);
    }
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  @SuppressWarnings("unchecked")
  public void onSubscribe(Subscription offered) {
    if (subscription != null) {
      offered.cancel();
      return;
    }
    subscription = offered;
    if (done) { // Read after that store, so that either this or cancel() sees the other.
      offered.cancel();
    } else if (!loop.inLoop() || starting == null) {
      asker.onSubscribe(offered);
    } else if (!single
        && offered instanceof Fuseable.QueueSubscription<?> queue
        && queue.requestFusion(Fuseable.SYNC) == Fuseable.SYNC) {
      polled = (Fuseable.QueueSubscription<T>) queue;
    } else {
      if (demand > 0) {
        ask();
      } else if (format.expectedBytes(UNKNOWN_BYTES) < outbox.pacer().batchBytes()
          && Asker.isAtRisk(starting, offered)) {
        excusable++; // It is asked for one ahead, so that the peer's demand finds a signal due.
        asker.ask(1);
      }
      asker.onSubscribe(offered);
    }
  }

  @Override
  public void onNext(T message) {
    if (isInOrderOnLoop()) {
      accept(message);
    } else {
      if (!handoff().offer(message)) {
        Operators.onDiscard(message, context);
        onError(overflow());
      }
      loop.schedule(this);
    }
    if (!single && !done) {
      asker.onNext();
    }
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
    Handoff<T> arrived = handoff;
    Object signal = arrived == null ? null : arrived.drain(this::accept);
    if (signal == null || completed) {
      pump();
    } else {
      end(signal);
    }
  }

  @Override
  protected void onThrown(Throwable error) {
    outbox.pacer().onThrown(error);
  }

  private boolean isInOrderOnLoop() {
    Handoff<T> arrived = handoff;
    return loop.inLoop() && (arrived == null || arrived.isEmpty());
  }

  /** Signals come one after another, so only one thread at a time gets here. */
  private Handoff<T> handoff() {
    Handoff<T> arrived = handoff;
    if (arrived == null) {
      arrived = new Handoff<>(single ? 1 : 2 * MAX_BATCH);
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
    boolean clear = false;
    for (int left = nextBatch(); !done; left--, clear = outbox.pacer().holdsNothingOf(call)) {
      // Only a poll shows that the source has ended, and its end needs no demand.
      if ((demand == 0 && !source.isEmpty())
          || !(clear || outbox.pacer().hasRoom(call, expectedBytes(0)))) {
        return;
      }
      if (left == 0) {
        loop.schedule(this);
        return;
      }
      T message = source.poll();
      if (message == null) {
        end(COMPLETED);
      } else if (demand == 0) {
        keepEarly(message);
        return;
      } else {
        spend(1);
        send(message);
      }
    }
  }

  private void ask() {
    int count = (int) Math.min(demand, nextBatch() - asked);
    if (count > 0 && (single || outbox.pacer().reserve(call, expectedBytes(UNKNOWN_BYTES)))) {
      spend(count);
      asked += count;
      int owed = asked;
      excusable += count; // The source may answer at once.
      if (!asker.ask(count)) {
        excusable -= count;
      }
      excusable = Math.min(excusable, MAX_BATCH);
      if (!single && !done && asked == owed && recentBytes > 0) {
        reach = reach == null ? new Reach() : reach;
        long bytes = (long) batch * recentBytes;
        boolean mayGrow =
            batch < MAX_BATCH && demand > 0 && 2 * bytes <= outbox.pacer().mostBatchBytes();
        reach.onAsked(count, batch, mayGrow ? bytes : 0);
      }
    }
  }

  private void releaseRoom() {
    outbox.pacer().redeem(call);
    if (reach != null) {
      reach.close();
    }
  }

  private int expectedBytes(int guess) {
    return recentBytes > 0 ? recentBytes : format.expectedBytes(guess);
  }

  /** A batch grows by steps, since a small first message says little of those that follow. */
  private int nextBatch() {
    if (largestBytes > 0) {
      recentBytes = largestBytes;
      largestBytes = 0;
      int most = polled != null ? MAX_BATCH : Math.min(MAX_BATCH, BATCH_GROWTH * batch);
      long bytes = outbox.pacer().batchBytes() + (reach == null ? 0 : reach.bytes());
      batch = Math.clamp(bytes / Math.max(recentBytes, format.expectedBytes(0)), 1, most);
    }
    return batch;
  }

  private void spend(int count) {
    if (demand != Long.MAX_VALUE) {
      demand -= count;
    }
  }

  private void accept(T message) {
    if (!done && asked > 0) {
      asked--;
      outbox.pacer().redeem(call);
      send(message);
      if (reach != null && call.hasBacklog()) {
        reach.onCongested();
      }
      if (asked <= batch / 2 && demand > 0) {
        loop.schedule(this);
      }
    } else if (!done && excusable > 0) {
      excusable--;
      keepEarly(message);
      loop.schedule(this);
    } else {
      Operators.onDiscard(message, context);
      fail(overflow());
    }
  }

  private void keepEarly(T message) {
    early = early == null ? new ArrayDeque<>(1) : early;
    early.add(message);
  }

  /** Returns whether none is left. */
  private boolean sendEarly() {
    while (early != null && !early.isEmpty() && !done) {
      if (demand == 0 || !outbox.pacer().hasRoom(call, expectedBytes(0))) {
        return false;
      }
      spend(1);
      send(early.remove());
    }
    return !done;
  }

  private void send(T message) {
    try {
      call.beforeMessage();
      int bytes = outbox.sendMessage(call, type, format, message);
      if (bytes > largestBytes) {
        largestBytes = bytes;
        format.noteSize(bytes);
      }
    } catch (RdmaException e) {
      cancel();
      call.onFailure(e);
      return;
    }
    if (single) {
      done = true;
      subscription = null;
      call.onSourceComplete(type == CallFrames.LAST);
    }
  }

  private void end(Object signal) {
    if (done) {
      return;
    }
    if (signal instanceof Throwable error) {
      subscription = null;
      fail(error);
    } else if (early != null && !early.isEmpty()) {
      completed = true;
      loop.schedule(this); // Demand for them may have come in the same turn.
    } else {
      done = true;
      subscription = null;
      releaseRoom();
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
    while (early != null && !early.isEmpty()) {
      Operators.onDiscard(early.remove(), context);
    }
  }

  private static IllegalStateException overflow() {
    return Exceptions.failWithOverflow("The publisher gave more messages than it was asked for");
  }
}
