package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.DeviceLayouts.Context;
import io.rrdma.verbs.ibv.QueueLayouts.Queue;
import io.rrdma.verbs.ibv.WorkLayouts.Wc;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Consumer;

/** An {@code ibv_cq}. */
final class IbvCompletionQueue implements CompletionQueue {
  private static final int BATCH = 32;

  final Handle handle;
  private final IbvDevice device;
  private final long address;
  private final int capacity;
  private final Gate pollGate;
  private final Gate armGate;
  private final FastCall poll;
  private final FastCall arm;
  private final MemorySegment batch = RawMemory.allocate(BATCH * (long) Wc.STRUCT.bytes());
  private final long batchAddress = batch.address();
  private final IbvCompletion completion = new IbvCompletion();
  private volatile Runnable onNotification;
  private volatile boolean overrun;

  // What a handler that threw left of the batch is handed out by the next poll.
  private int next;
  private int fetched;
  private boolean handling;

  IbvCompletionQueue(IbvDevice device, int entries, Runnable onNotification) {
    Arguments.inRange(
        "size of a completion queue", entries, 1, device.attributes().maxCompletionEntries());
    this.device = device;
    this.onNotification = onNotification;
    handle =
        Handle.create(
            "completion queue",
            List.of(device.handle),
            () -> create(device, entries),
            queue -> destroy(device, queue));
    synchronized (handle) {
      address = handle.address();
      capacity = Queue.CQ_ENTRIES.getInt(address);
      poll = new FastCall(Context.POLL_CQ.get(device.handle.address()));
      arm = new FastCall(Context.REQ_NOTIFY_CQ.get(device.handle.address()));
      pollGate = handle.newGate();
      armGate = handle.newGate();
      device.events.queues.put(address, this);
    }
  }

  static IbvCompletionQueue on(IbvDevice device, CompletionQueue queue) {
    if (queue instanceof IbvCompletionQueue own && own.device.equals(device)) {
      return own;
    }
    throw Arguments.foreign("completion queue", device);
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
  public int poll(Consumer<? super Completion> handler, int limit) {
    int handled = 0;
    while (handled < limit && fetch(Math.min(limit - handled, BATCH))) {
      boolean more = fetched == BATCH || next > 0;
      try {
        for (; next < fetched && handled < limit; handled++) {
          completion.load(batchAddress + (long) next++ * Wc.STRUCT.bytes());
          handler.accept(completion);
        }
      } finally {
        handling = false;
        Reference.reachabilityFence(batch);
      }
      if (!more) {
        break;
      }
    }
    return handled;
  }

  @Override
  public void arm(boolean solicitedOnly) {
    if (solicitedOnly) {
      device.require(Capability.SOLICITED_EVENTS);
    }
    int error;
    armGate.enter();
    try {
      error = arm.call(address, solicitedOnly ? 1 : 0, 0);
    } finally {
      armGate.leave();
    }
    if (error != 0) {
      throw Errno.failure("arm a completion queue", Math.abs(error));
    }
  }

  @Override
  public void onNotification(Runnable action) {
    onNotification = action;
  }

  @Override
  public void close() {
    handle.close();
  }

  Runnable notification() {
    return onNotification;
  }

  void markOverrun() {
    overrun = true;
  }

  /** If there is something to hand out, returns true and gives the batch to the caller. */
  private boolean fetch(int wanted) {
    pollGate.enter();
    try {
      if (handling) {
        throw new RdmaException(
            Reason.INVALID_STATE,
            "The completion queue is being polled already: poll from one thread, and not from its handler");
      }
      if (next == fetched) {
        int count = overrun ? -1 : poll.callCritical(address, wanted, batchAddress);
        if (count < 0) {
          throw new RdmaException(
              Reason.DEVICE_FAILED,
              "A completion queue of %s overran or failed: make a new one, with room for every request"
                  .formatted(device));
        }
        next = 0;
        fetched = count;
      }
      handling = next < fetched;
      return handling;
    } finally {
      pollGate.leave();
    }
  }

  private static long create(IbvDevice device, int entries) {
    String action = "create a completion queue of " + entries + " entries on " + device;
    return Verbs.call(
            "ibv_create_cq", device.handle.address(), entries, 0, device.events.channel(), 0)
        .pointer(errno -> LockedMemory.failure(action, errno));
  }

  /** Forgets the pointer first, since a new queue may have it as soon as it is freed. */
  private static Result destroy(IbvDevice device, long queue) {
    device.events.queues.remove(queue);
    return Verbs.call("ibv_destroy_cq", queue);
  }
}
