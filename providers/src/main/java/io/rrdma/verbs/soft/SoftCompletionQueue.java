package io.rrdma.verbs.soft;

import static io.rrdma.verbs.soft.CompletionView.WORDS;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.RdmaException;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;

/** A ring of completions. Entries from {@code head} to {@code visible} can be polled. */
final class SoftCompletionQueue implements CompletionQueue {
  private static final int DISARMED = 0;
  private static final int ARMED_FOR_SOLICITED = 1;
  private static final int ARMED = 2;

  int users;
  private final SoftDevice device;
  private final int capacity;
  private final int mask;
  private final long[] entries;
  private final CompletionView view = new CompletionView();
  private final Runnable reveal = this::reveal;
  private volatile Runnable onNotification;
  private int head;
  private int visible;
  private int tail;

  /** The index of the first place. An empty queue starts there again, and so stays in the cache. */
  private int origin;

  private int armed;
  private boolean overrun;
  private boolean closed;

  SoftCompletionQueue(SoftDevice device, int capacity, Runnable onNotification) {
    this.device = device;
    this.capacity = capacity;
    this.onNotification = onNotification;
    mask = WorkQueue.ringSize(capacity) - 1;
    entries = new long[WORDS * (mask + 1)];
    origin = head = visible = tail = device.firstIndex;
  }

  /** Checks that an application's queue can serve a queue of {@code device}. */
  static SoftCompletionQueue of(SoftDevice device, CompletionQueue queue) {
    Checks.argument(device.equals(queue.device()), "The completion queue is of another device");
    SoftCompletionQueue own = (SoftCompletionQueue) queue;
    Checks.open("completion queue", own.closed);
    return own;
  }

  /** Adds a completion, which frees {@code slots} of {@code queue} when it is polled. */
  void add(
      long id, long outcome, int length, int immediate, int queuePair, WorkQueue queue, int slots) {
    if (tail - head == capacity) {
      overrun();
      return;
    }
    if (head == tail) {
      origin = tail;
    }
    int at = place(tail);
    entries[at] = id;
    entries[at + 1] = CompletionView.pair(length, immediate);
    entries[at + 2] = CompletionView.pair(queuePair, queue.handle);
    entries[at + 3] = ((long) slots << 16) | outcome;
    AdapterLiberties liberties = device.liberties;
    if (liberties == null) {
      visible = ++tail;
      if (armed != DISARMED) {
        notifyOf((int) outcome);
      }
    } else if (visible == tail++) {
      liberties.defer(reveal);
    }
  }

  /** Shows the completions that the adapter test mode has held back. */
  void reveal() {
    while (visible != tail) {
      notifyOf((int) entries[place(visible++) + 3]);
    }
  }

  /** Removes a queue pair's entries, and slides the others up in their order. */
  void purge(int queuePair) {
    reveal();
    int kept = head;
    for (int index = head; index != tail; index++) {
      int at = place(index);
      if (CompletionView.high(entries[at + 2]) == queuePair) {
        release(entries[at + 2], entries[at + 3]);
      } else {
        System.arraycopy(entries, at, entries, place(kept++), WORDS);
      }
    }
    visible = tail = kept;
  }

  @Override
  public int poll(Consumer<? super Completion> handler, int limit) {
    device.progress();
    if (overrun || closed || device.isClosed()) {
      throw unusable();
    }
    int count = 0;
    for (; count < limit && take(); count++) {
      handler.accept(view);
    }
    return count;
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

  private int place(int index) {
    return WORDS * ((index - origin) & mask);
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
      int at = place(head++);
      view.id = entries[at];
      view.lengthAndImmediate = entries[at + 1];
      view.queuePairAndQueue = entries[at + 2];
      view.slotsAndOutcome = entries[at + 3];
      release(view.queuePairAndQueue, view.slotsAndOutcome);
      return true;
    } finally {
      device.unlock();
    }
  }

  private void release(long queuePairAndQueue, long slotsAndOutcome) {
    WorkQueue queue = device.workQueues.get((int) queuePairAndQueue);
    if (queue != null) {
      queue.release(CompletionView.slots(slotsAndOutcome));
    }
  }

  private void notifyOf(int outcome) {
    boolean urgent = (outcome & (CompletionView.SOLICITED | CompletionView.STATUS_BITS)) != 0;
    if (armed == ARMED || (armed == ARMED_FOR_SOLICITED && urgent)) {
      armed = DISARMED;
      onNotification.run();
    }
  }

  private void overrun() {
    if (!overrun) {
      overrun = true;
      device.events.raise(DeviceEvent.Type.CQ_ERROR, 0);
      notifyOf(CompletionView.STATUS_BITS);
      // Later, because one of these queue pairs is in the middle of an operation.
      device.later(0, () -> device.queuePairs.values().forEach(pair -> pair.onOverrun(this)));
    }
  }

  private RdmaException unusable() {
    Checks.open("completion queue", closed || device.isClosed());
    return new RdmaException(
        RdmaException.Reason.DEVICE_FAILED,
        "The completion queue overran its " + capacity + " entries: size it for every request");
  }
}
