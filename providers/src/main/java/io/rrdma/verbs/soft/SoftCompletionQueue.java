package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.RdmaException;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A ring of completions. Entries from {@code head} to {@code visible} can be polled. */
final class SoftCompletionQueue implements CompletionQueue {
  private static final int DISARMED = 0;
  private static final int ARMED_FOR_SOLICITED = 1;
  private static final int ARMED = 2;

  int users;
  private final SoftDevice device;
  private final int capacity;
  private final Carriers carriers;
  private final boolean oneThread;
  private final @Nullable AdapterLiberties liberties;
  private final SoftCompletion view = new SoftCompletion();
  private final Runnable reveal = this::reveal;
  private volatile Runnable onNotification;

  /**
   * Grows with the most that have waited at once, and so stays in the cache whatever the capacity.
   */
  private SoftCompletion[] entries = {new SoftCompletion()};

  /**
   * How many may wait before the ring grows. One place is spare, for the handler that is running.
   */
  private int room;

  private int head;
  private int visible;
  private int tail;

  private int armed;
  private boolean overrun;
  private boolean closed;

  SoftCompletionQueue(SoftDevice device, int capacity, Runnable onNotification) {
    this.device = device;
    this.capacity = capacity;
    this.onNotification = onNotification;
    carriers = device.carriers;
    oneThread = device.isForOneThread();
    liberties = device.liberties;
    head = visible = tail = device.firstIndex;
  }

  /** Checks that an application's queue can serve a queue of {@code device}. */
  static SoftCompletionQueue of(SoftDevice device, CompletionQueue queue) {
    Checks.argument(device.equals(queue.device()), "The completion queue is of another device");
    SoftCompletionQueue own = (SoftCompletionQueue) queue;
    Checks.open("completion queue", own.closed);
    return own;
  }

  /** Adds a completion, which frees {@code slots} of {@code queue} when it is polled. */
  void add(long id, int outcome, int length, int queuePair, @Nullable WorkQueue queue, int slots) {
    if (tail - head != room || grow()) {
      write(id, outcome, length, queuePair, queue, slots);
      publish(outcome);
    }
  }

  /** Adds the completion of a receive that has immediate data or a sender. */
  void add(
      long id,
      int outcome,
      int length,
      int queuePair,
      @Nullable WorkQueue queue,
      int immediate,
      int sender) {
    if (tail - head != room || grow()) {
      SoftCompletion entry = write(id, outcome, length, queuePair, queue, 1);
      entry.immediate = immediate;
      entry.sender = sender;
      publish(outcome);
    }
  }

  /** Shows the completions that the adapter test mode has held back. */
  void reveal() {
    while (visible != tail) {
      notifyOf(entry(visible++).outcome);
    }
  }

  /** Removes a queue pair's entries, and slides the others up in their order. */
  void purge(int queuePair) {
    reveal();
    int kept = head;
    for (int index = head; index != tail; index++) {
      SoftCompletion entry = entry(index);
      if (entry.queuePair == queuePair) {
        entry.releaseSlots();
      } else {
        entries[index & (entries.length - 1)] = entry(kept);
        entries[kept++ & (entries.length - 1)] = entry;
      }
    }
    visible = tail = kept;
    // A place that is not used again would keep the queue pair's memory alive.
    for (int index = tail; index != head + entries.length; index++) {
      entry(index).queue = null;
    }
  }

  @Override
  public int poll(Consumer<? super Completion> handler, int limit) {
    if (!oneThread) {
      return pollShared(handler, limit);
    }
    Checks.open("completion queue", closed || device.isClosed());
    carriers.poll();
    requireNoOverrun();
    return head == visible || limit <= 0 ? 0 : deliver(handler, limit);
  }

  @Override
  public void arm(boolean solicitedOnly) {
    device.lock();
    try {
      Checks.open("completion queue", closed || device.isClosed());
      if (solicitedOnly) {
        device.require(Capability.SOLICITED_EVENTS);
      }
      armed = Math.max(armed, solicitedOnly ? ARMED_FOR_SOLICITED : ARMED);
      device.carriers.noteArmed();
    } finally {
      device.unlock();
    }
  }

  @Override
  public void onNotification(Runnable action) {
    onNotification = action;
  }

  @Override
  public Device device() {
    return device;
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public void close() {
    device.locked(
        () -> {
          if (!closed) {
            Checks.unused("completion queue", users, "queue pairs");
            closed = true;
            armed = DISARMED;
            device.users--;
          }
        });
  }

  private SoftCompletion entry(int index) {
    SoftCompletion[] ring = entries;
    return ring[index & (ring.length - 1)];
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  private SoftCompletion write(
      long id, int outcome, int length, int queuePair, @Nullable WorkQueue queue, int slots) {
    SoftCompletion entry = entry(tail);
    entry.id = id;
    entry.outcome = outcome;
    entry.length = length;
    entry.queuePair = queuePair;
    entry.slots = slots;
    if (entry.queue != queue) {
      entry.queue = queue;
    }
    return entry;
  }

  private void publish(int outcome) {
    if (liberties == null) {
      visible = ++tail;
      if (armed != DISARMED) {
        notifyOf(outcome);
      }
    } else if (visible == tail++) {
      liberties.defer(reveal);
    }
  }

  private boolean grow() {
    if (room == capacity) {
      overrun();
      return false;
    }
    SoftCompletion[] more = new SoftCompletion[2 * entries.length];
    for (int i = 0; i < more.length; i++) {
      more[(head + i) & (more.length - 1)] = i < room ? entry(head + i) : new SoftCompletion();
    }
    entries = more;
    room = Math.min(capacity, more.length - 1);
    return true;
  }

  private int deliver(Consumer<? super Completion> handler, int limit) {
    int count = 0;
    do {
      SoftCompletion entry = entry(head++);
      entry.releaseSlots();
      handler.accept(entry);
    } while (++count != limit && head != visible);
    return count;
  }

  /** Other threads may add while the handler runs, so it is shown a copy. */
  private int pollShared(Consumer<? super Completion> handler, int limit) {
    device.progress();
    Checks.open("completion queue", closed || device.isClosed());
    requireNoOverrun();
    int count = 0;
    for (; count < limit && take(); count++) {
      handler.accept(view);
    }
    return count;
  }

  private boolean take() {
    // An empty queue is seen without the lock. Arming takes it, so no earlier entry is missed.
    VarHandle.acquireFence();
    if (head == visible) {
      return false;
    }
    device.lock();
    try {
      if (head == visible) {
        return false;
      }
      SoftCompletion entry = entry(head++);
      entry.releaseSlots();
      view.show(entry);
      return true;
    } finally {
      device.unlock();
    }
  }

  private void notifyOf(int outcome) {
    boolean urgent = (outcome & (SoftCompletion.SOLICITED | SoftCompletion.STATUS_BITS)) != 0;
    if (armed == ARMED || (armed == ARMED_FOR_SOLICITED && urgent)) {
      armed = DISARMED;
      onNotification.run();
    }
  }

  private void overrun() {
    if (!overrun) {
      overrun = true;
      device.events.raise(DeviceEvent.Type.CQ_ERROR, 0);
      notifyOf(SoftCompletion.STATUS_BITS);
      // Later, because one of these queue pairs is in the middle of an operation.
      device.later(0, () -> device.queuePairs.values().forEach(pair -> pair.onOverrun(this)));
    }
  }

  private void requireNoOverrun() {
    if (overrun) {
      throw new RdmaException(
          RdmaException.Reason.DEVICE_FAILED,
          "The completion queue overran its " + capacity + " entries: size it for every request");
    }
  }
}
