package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A ring of completions. Entries from {@code head} to {@code visible} can be polled. */
public final class SoftCompletionQueue extends SoftResource implements CompletionQueue {
  private static final int DISARMED = 0;
  private static final int ARMED_FOR_SOLICITED = 1;
  private static final int ARMED = 2;

  private final Device device;
  private final DeviceCore core;
  private final int capacity;
  private final @Nullable AdapterLiberties liberties;
  private final Consumer<SoftCompletionQueue> onOverrun;
  private final Runnable reveal = this::reveal;
  private volatile Runnable onNotification;

  /** Grows with the most that have waited at once, so a large capacity costs no memory. */
  private SoftCompletion[] entries = {new SoftCompletion()};

  /** How many may wait before the ring grows. The entry that a handler is shown is not counted. */
  private int room;

  private int head;
  private int visible;
  private int tail;
  private int armed;
  private boolean overrun;

  SoftCompletionQueue(
      Device device,
      DeviceCore core,
      int capacity,
      Runnable onNotification,
      Consumer<SoftCompletionQueue> onOverrun) {
    super(core.scheduler, "completion queue", "queue pairs");
    this.device = device;
    this.core = core;
    this.capacity = capacity;
    this.onNotification = onNotification;
    this.onOverrun = onOverrun;
    liberties = core.liberties;
    head = visible = tail = core.firstIndex;
    atClose(() -> armed = DISARMED);
  }

  /** Checks that an application's queue can serve a queue of {@code device}. */
  static SoftCompletionQueue of(Device device, CompletionQueue queue) {
    Checks.argument(device.equals(queue.device()), "The completion queue is of another device");
    SoftCompletionQueue own = (SoftCompletionQueue) queue;
    own.checkOpen();
    return own;
  }

  /** Completes a send that lies in a shared ring, with its record's flags. Needs the lock. */
  public void addArrival(long id, int queuePair, int offset, int length, int flags) {
    int outcome = SoftCompletion.RECEIVED | SoftCompletion.WITH_IMMEDIATE;
    outcome |= (flags & SoftMessage.SOLICITED) == 0 ? 0 : SoftCompletion.SOLICITED;
    add(id, outcome, length, queuePair, null, 0, offset, 0);
  }

  /** Adds a completion, which frees {@code slots} of {@code queue} when it is polled. */
  @SuppressWarnings("ReferenceEquality")
  void add(
      long id,
      int outcome,
      int length,
      int queuePair,
      @Nullable SoftWorkQueue queue,
      int slots,
      int immediate,
      int sender) {
    if (tail - head == room && !grow()) {
      return;
    }
    SoftCompletion entry = entry(tail++);
    entry.id = id;
    entry.outcome = outcome;
    entry.length = length;
    entry.queuePair = queuePair;
    if (entry.queue != queue) {
      entry.queue = queue; // Only then, since storing a reference costs a collector barrier.
    }
    entry.slots = slots;
    entry.immediate = immediate;
    entry.sender = sender;
    if (liberties == null) {
      visible = tail;
      notifyOf(outcome);
    } else if (visible == tail - 1) {
      liberties.defer(reveal);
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
    scheduler.progress();
    if (closed || overrun || scheduler.isClosed()) {
      checkOpen();
      throw new RdmaException(
          Reason.DEVICE_FAILED,
          "The completion queue overran its " + capacity + " entries: size it for every request");
    }
    int count = 0;
    for (SoftCompletion entry; count < limit && (entry = take()) != null; count++) {
      handler.accept(entry);
    }
    return count;
  }

  @Override
  public void arm(boolean solicitedOnly) {
    try (var _ = scheduler.lock()) {
      checkOpen();
      if (solicitedOnly) {
        device.require(Capability.SOLICITED_EVENTS);
      }
      armed = Math.max(armed, solicitedOnly ? ARMED_FOR_SOLICITED : ARMED);
      scheduler.noteArmed();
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

  private SoftCompletion entry(int index) {
    return entries[index & (entries.length - 1)];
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

  /** The oldest entry, which stays as it is until the next is taken, whoever adds meanwhile. */
  private @Nullable SoftCompletion take() {
    // An empty queue is seen without the lock. Arming takes it, so no earlier entry is missed.
    VarHandle.acquireFence();
    if (head == visible) {
      return null;
    }
    try (var _ = scheduler.lock()) {
      if (head == visible) {
        return null;
      }
      SoftCompletion entry = entry(head++);
      entry.releaseSlots();
      return entry;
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
      core.raise(DeviceEvent.Type.CQ_ERROR, 0);
      notifyOf(SoftCompletion.STATUS_BITS);
      // Later, because one of these queue pairs is in the middle of an operation.
      scheduler.later(0, () -> onOverrun.accept(this));
    }
  }
}
