package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Consumer;

/** An {@code ibv_cq}. */
final class IbvCompletionQueue implements CompletionQueue, EventReader.Watched, Driver.Waker {
  private static final Field ENTRIES = Abi.opaque("ibv_cq").field("cqe", 28, 4);
  private static final Field POLL = IbvContext.STRUCT.field("ops.poll_cq", 96, 8);
  private static final Field ARM = IbvContext.STRUCT.field("ops.req_notify_cq", 104, 8);
  private static final Field VECTORS = IbvContext.STRUCT.field("num_comp_vectors", 272, 4);
  private static final int BATCH = 32;

  final Handle handle;
  private final IbvContext context;
  private final EventReader events;
  private final long address;
  private final int capacity;
  private final Gate pollGate;
  private final Gate armGate;
  private final FastCall poll;
  private final FastCall arm;
  private final IbvCompletion completion = new IbvCompletion(BATCH);
  private volatile Runnable onNotification;
  private volatile boolean overrun;

  // What a handler that threw left of the batch is handed out by the next poll.
  private int next;
  private int fetched;
  private boolean handling;

  IbvCompletionQueue(IbvContext context, EventReader events, int entries, Runnable onNotification) {
    Arguments.inRange(
        "size of a completion queue", entries, 1, context.attributes().maxCompletionEntries());
    this.context = context;
    this.onNotification = onNotification;
    this.events = events;
    CompletionVectors vectors =
        CompletionVectors.of(context.toString(), context.handle.call(VECTORS::getInt));
    int vector = vectors.take();
    try {
      handle =
          Handle.create(
              "completion queue",
              List.of(context.handle),
              () -> create(entries, vector),
              queue -> {
                events.forget(queue); // First, since a new queue may get the pointer.
                vectors.giveBack(vector);
                return Verbs.call("ibv_destroy_cq", queue);
              });
    } catch (RuntimeException e) {
      vectors.giveBack(vector);
      throw e;
    }
    synchronized (handle) {
      address = handle.address();
      capacity = ENTRIES.getInt(address) > 0 ? ENTRIES.getInt(address) : entries;
      poll = context.function(POLL);
      arm = context.function(ARM);
      pollGate = handle.newGate();
      armGate = handle.newGate();
      events.watch(address, this);
    }
  }

  static IbvCompletionQueue on(IbvContext context, CompletionQueue queue) {
    if (queue instanceof IbvCompletionQueue own && own.context.equals(context)) {
      return own;
    }
    throw context.foreign("completion queue");
  }

  @Override
  public Device device() {
    return context.device;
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
          completion.moveTo(next++);
          handler.accept(completion);
        }
      } finally {
        handling = false;
        Reference.reachabilityFence(completion);
      }
      if (!more) {
        break;
      }
    }
    return handled;
  }

  @Override
  public void arm(boolean solicitedOnly) {
    if (solicitedOnly && context.attributes().iwarp()) {
      throw unsolicited();
    }
    int error;
    armGate.enter();
    try {
      error = arm.call(address, solicitedOnly ? 1 : 0, 0);
    } finally {
      armGate.leave();
    }
    if (error != 0) {
      throw solicitedOnly && Math.abs(error) == Errno.EOPNOTSUPP
          ? unsolicited()
          : Errno.failure("arm a completion queue", Math.abs(error));
    }
  }

  @Override
  public void onNotification(Runnable action) {
    onNotification = action;
  }

  @Override
  public void wake(Driver driver) {
    events.notifyOn(driver);
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public Runnable notification() {
    return onNotification;
  }

  @Override
  public void markOverrun() {
    overrun = true;
  }

  private long create(int entries, int vector) {
    Result made =
        Verbs.call("ibv_create_cq", context.address(), entries, 0, events.channel(), vector);
    // A driver may set a vector's interrupt up at its first use, and find none left.
    return made.value() == 0 && vector != 0
        ? create(entries, 0)
        : made.pointer(
            errno ->
                QueueRefusals.of(
                    "create a completion queue of " + entries + " entries on " + context, errno));
  }

  private RdmaException unsolicited() {
    return new UnsupportedCapabilityException(context.toString(), Capability.SOLICITED_EVENTS);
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
        int count = overrun ? -1 : poll.callCritical(address, wanted, completion.batchAddress());
        if (count < 0) {
          throw new RdmaException(
              Reason.DEVICE_FAILED,
              "A completion queue of %s overran or failed: make a new one, with room for every request"
                  .formatted(context));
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
}
