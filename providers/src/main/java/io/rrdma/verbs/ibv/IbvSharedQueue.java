package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;
import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.ChainPoster.Target;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_srq}, basic or XRC. */
final class IbvSharedQueue implements SharedReceiveQueue {
  /** What an XRC queue has besides its protection domain. */
  record Xrc(Handle domain, Handle completions) {}

  /** The extended struct, which starts with the plain one. */
  private static final Struct INIT = Abi.struct("ibv_srq_init_attr_ex", 64);

  private static final Field DEPTH = shared("attr.max_wr", 8);
  private static final Field SEGMENTS = shared("attr.max_sge", 12);
  private static final Field LIMIT = shared("attr.srq_limit", 16);
  private static final Field GIVEN = INIT.field("comp_mask", 20, 4);
  private static final Field TYPE = INIT.field("srq_type", 24, 4);
  private static final Field DOMAIN = INIT.field("pd", 32, 8);
  private static final Field XRC_DOMAIN = INIT.field("xrcd", 40, 8);
  private static final Field CQ = INIT.field("cq", 48, 8);

  private static final int XRC = constant("IBV_SRQT_XRC", 1);
  private static final int LIMIT_GIVEN = constant("IBV_SRQ_LIMIT", 2);
  private static final int XRC_GIVEN =
      constant(
          "IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD"
              + " | IBV_SRQ_INIT_ATTR_CQ",
          15);

  /** A basic queue has no number of its own, so it gets one above XRC's 24 bits. */
  private static final AtomicInteger NUMBERS = new AtomicInteger(1 << 24);

  final Handle handle;
  private final IbvContext context;
  private final boolean basic;
  private final int number;
  private final int depth;
  private final ChainPoster receives;

  IbvSharedQueue(IbvContext context, Handle domain, @Nullable Xrc xrc, int depth, int maxSegments) {
    this.context = context;
    basic = xrc == null;
    try (Arena arena = Arena.ofConfined()) {
      long init = INIT.allocate(arena);
      DEPTH.set(init, inRange("depth of a shared queue", depth, 1, Integer.MAX_VALUE));
      SEGMENTS.set(
          init, inRange("number of segments", maxSegments, 1, context.attributes().maxSegments()));
      String action = "create a shared receive queue of " + depth + " on " + context;
      handle =
          Handle.create(
              "shared receive queue",
              xrc == null ? List.of(domain) : List.of(domain, xrc.domain, xrc.completions),
              () -> create(domain, xrc, init).pointer(errno -> QueueRefusals.of(action, errno)),
              queue -> Verbs.call("ibv_destroy_srq", queue));
      this.depth = DEPTH.getInt(init) > 0 ? DEPTH.getInt(init) : depth;
      try {
        synchronized (handle) {
          number = basic ? NUMBERS.getAndIncrement() : xrcNumber(init);
          EventReader.SRQ_CONTEXT.set(handle.address(), number); // Where its events find it.
          receives = new ChainPoster(context, handle, Target.SHARED, depth, maxSegments);
        }
      } catch (RdmaException e) {
        handle.close();
        throw e;
      }
    }
  }

  static IbvSharedQueue on(IbvContext context, SharedReceiveQueue queue) {
    if (!(queue instanceof IbvSharedQueue own) || !own.context.equals(context)) {
      throw context.foreign("shared receive queue");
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
      long init = INIT.allocate(arena);
      LIMIT.set(init, inRange("limit", limit, 0, depth));
      long attributes = DEPTH.in(init);
      handle
          .call(queue -> Verbs.call("ibv_modify_srq", queue, attributes, LIMIT_GIVEN))
          .check("arm a shared receive queue");
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  private Result create(Handle domain, @Nullable Xrc xrc, long init) {
    if (xrc == null) {
      return Verbs.call("ibv_create_srq", domain.address(), init);
    }
    GIVEN.set(init, XRC_GIVEN);
    TYPE.set(init, XRC);
    DOMAIN.set(init, domain.address());
    XRC_DOMAIN.set(init, xrc.domain.address());
    CQ.set(init, xrc.completions.address());
    return ExtendedCall.CREATE_SRQ.call(context.address(), context.address(), init);
  }

  private int xrcNumber(long scratch) {
    ExtendedCall.GET_SRQ_NUMBER
        .call(context.address(), handle.address(), scratch)
        .check("read an XRC queue's number");
    return Field.INT.getInt(scratch);
  }

  private static Field shared(String member, int offset) {
    Abi.opaque("ibv_srq_init_attr").field(member, offset, 4);
    return INIT.field(member, offset, 4);
  }
}
