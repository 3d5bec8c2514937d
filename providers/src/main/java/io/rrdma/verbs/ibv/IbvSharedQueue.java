package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.DeviceLayouts.Context;
import io.rrdma.verbs.ibv.QueueLayouts.Queue;
import io.rrdma.verbs.ibv.QueueLayouts.SrqInit;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_srq}, basic or XRC. */
final class IbvSharedQueue implements SharedReceiveQueue {
  /** What an XRC queue has besides its protection domain. */
  record Xrc(Handle domain, Handle completions) {}

  /** A basic queue has no number of its own, so it gets one above XRC's 24 bits. */
  private static final AtomicInteger NUMBERS = new AtomicInteger(1 << 24);

  final Handle handle;
  private final IbvDevice device;
  private final boolean basic;
  private final int number;
  private final int depth;
  private final WorkQueue receives;

  IbvSharedQueue(IbvProtectionDomain domain, @Nullable Xrc xrc, int depth, int maxSegments) {
    device = domain.device;
    basic = xrc == null;
    try (Arena arena = Arena.ofConfined()) {
      long init = SrqInit.STRUCT.allocate(arena);
      SrqInit.DEPTH.set(init, inRange("depth of a shared queue", depth, 1, Integer.MAX_VALUE));
      SrqInit.SEGMENTS.set(
          init, inRange("number of segments", maxSegments, 1, device.attributes().maxSegments()));
      String action = "create a shared receive queue of " + depth + " on " + device;
      handle =
          Handle.create(
              "shared receive queue",
              xrc == null
                  ? List.of(domain.handle)
                  : List.of(domain.handle, xrc.domain, xrc.completions),
              () -> create(domain, xrc, init).pointer(errno -> LockedMemory.failure(action, errno)),
              queue -> Verbs.call("ibv_destroy_srq", queue));
      this.depth = SrqInit.DEPTH.getInt(init);
      synchronized (handle) {
        long context = device.handle.address();
        number = basic ? NUMBERS.getAndIncrement() : numberOf(handle, context, init);
        Queue.SRQ_CONTEXT.set(handle.address(), number); // Where its events find it.
        try {
          receives =
              new WorkQueue(
                  "shared receive queue",
                  handle,
                  Context.POST_SRQ_RECV.get(context),
                  Wr.RECEIVE,
                  depth,
                  maxSegments);
        } catch (RdmaException e) {
          handle.close();
          throw e;
        }
      }
    }
  }

  static IbvSharedQueue on(IbvDevice device, SharedReceiveQueue queue) {
    if (!(queue instanceof IbvSharedQueue own) || !own.device.equals(device)) {
      throw Arguments.foreign("shared receive queue", device);
    }
    if (!own.basic) {
      throw Arguments.invalid("An XRC queue is reached by its number, and not by a queue pair");
    }
    return own;
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public int depth() {
    return depth;
  }

  @Override
  public void post(ReceiveRequest first) {
    receives.postReceives(first);
  }

  @Override
  public void armLimit(int limit) {
    try (Arena arena = Arena.ofConfined()) {
      long init = SrqInit.STRUCT.allocate(arena);
      SrqInit.LIMIT.set(init, inRange("limit", limit, 0, depth));
      long attributes = SrqInit.DEPTH.in(init);
      handle
          .call(queue -> Verbs.call("ibv_modify_srq", queue, attributes, SrqInit.LIMIT_GIVEN))
          .check("arm a shared receive queue");
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  private static Result create(IbvProtectionDomain domain, @Nullable Xrc xrc, long init) {
    if (xrc == null) {
      return Verbs.call("ibv_create_srq", domain.handle.address(), init);
    }
    SrqInit.GIVEN.set(init, SrqInit.XRC_GIVEN);
    SrqInit.TYPE.set(init, SrqInit.XRC);
    SrqInit.DOMAIN.set(init, domain.handle.address());
    SrqInit.XRC_DOMAIN.set(init, xrc.domain.address());
    SrqInit.CQ.set(init, xrc.completions.address());
    long context = domain.device.handle.address();
    return ExtendedCall.CREATE_SRQ.call(context, context, init);
  }

  private static int numberOf(Handle handle, long context, long scratch) {
    Result result = ExtendedCall.GET_SRQ_NUMBER.call(context, handle.address(), scratch);
    if (result.error() != 0) {
      handle.close();
      result.check("read an XRC queue's number");
    }
    return Field.INT.getInt(scratch);
  }
}
