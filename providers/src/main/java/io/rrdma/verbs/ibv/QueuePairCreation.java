package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;
import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueuePairConfig.Feature;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a configuration into the call that creates its queue pair. */
final class QueuePairCreation {
  record Created(QueuePairControl control, QueuePairConfig granted) {}

  /** The extended struct, which starts with the plain one. */
  private static final Struct INIT = Abi.struct("ibv_qp_init_attr_ex", 136);

  private static final Field SEND_CQ = shared("send_cq", 8, 8);
  private static final Field RECEIVE_CQ = shared("recv_cq", 16, 8);
  private static final Field SRQ = shared("srq", 24, 8);
  private static final Field SEND_DEPTH = shared("cap.max_send_wr", 32, 4);
  private static final Field RECEIVE_DEPTH = shared("cap.max_recv_wr", 36, 4);
  private static final Field SEND_SEGMENTS = shared("cap.max_send_sge", 40, 4);
  private static final Field RECEIVE_SEGMENTS = shared("cap.max_recv_sge", 44, 4);
  private static final Field INLINE = shared("cap.max_inline_data", 48, 4);
  private static final Field TYPE = shared("qp_type", 52, 4);
  private static final Field GIVEN = INIT.field("comp_mask", 60, 4);
  private static final Field DOMAIN = INIT.field("pd", 64, 8);
  private static final Field XRC_DOMAIN = INIT.field("xrcd", 72, 8);
  private static final Field OPERATIONS = INIT.field("send_ops_flags", 128, 8);

  private static final int DOMAIN_GIVEN = constant("IBV_QP_INIT_ATTR_PD", 1);
  private static final int XRC_DOMAIN_GIVEN = constant("IBV_QP_INIT_ATTR_XRCD", 2);
  private static final int OPERATIONS_GIVEN = constant("IBV_QP_INIT_ATTR_SEND_OPS_FLAGS", 64);

  private static final int SENDS = flags(12, "SEND", "SEND_WITH_IMM");
  private static final int WRITES = flags(3, "RDMA_WRITE", "RDMA_WRITE_WITH_IMM");
  private static final int READS = flags(16, "RDMA_READ");
  private static final int ATOMICS = flags(96, "ATOMIC_CMP_AND_SWP", "ATOMIC_FETCH_AND_ADD");
  private static final int IMMEDIATES = flags(10, "SEND_WITH_IMM", "RDMA_WRITE_WITH_IMM");

  private final Handle domain;
  private final IbvContext context;
  private final QueuePairConfig asked;
  private final QueuePairKind kind;
  private final Handle sendCq;
  private final Handle receiveCq;
  private final @Nullable Handle shared;

  QueuePairCreation(IbvContext context, Handle domain, QueuePairConfig asked) {
    this.domain = domain;
    this.asked = asked;
    this.context = context;
    kind = QueuePairKind.of(asked.type());
    sendCq = IbvCompletionQueue.on(context, asked.sendCompletions()).handle;
    receiveCq = IbvCompletionQueue.on(context, asked.receiveCompletions()).handle;
    SharedReceiveQueue queue = asked.sharedReceives();
    shared = queue == null ? null : IbvSharedQueue.on(context, queue).handle;
    if (shared != null && kind != QueuePairKind.RC && kind != QueuePairKind.UD) {
      throw Arguments.invalid("Only RC and UD queue pairs can use a shared receive queue");
    }
  }

  Created run() {
    List<Handle> parents = new ArrayList<>(List.of(domain, sendCq, receiveCq));
    if (shared != null) {
      parents.add(shared);
    }
    try (Arena arena = Arena.ofConfined()) {
      long init = INIT.allocate(arena);
      describeQueues(init);
      QueuePairControl control =
          new QueuePairControl(
              context,
              kind,
              parents,
              () -> create(init).pointer(errno -> QueueRefusals.of(action(), errno)));
      return new Created(control, granted(init));
    }
  }

  /** Makes the queue pair of an XRC domain, which has no queues. */
  static Result createReceiver(long context, long xrcDomain) {
    try (Arena arena = Arena.ofConfined()) {
      long init = INIT.allocate(arena);
      TYPE.set(init, QueuePairKind.XRC_RECEIVE.code);
      GIVEN.set(init, XRC_DOMAIN_GIVEN);
      XRC_DOMAIN.set(init, xrcDomain);
      return ExtendedCall.CREATE_QP.call(context, context, init);
    }
  }

  static boolean hasReceiveQueue(QueuePairConfig config) {
    return config.sharedReceives() == null
        && QueuePairKind.of(config.type()) != QueuePairKind.XRC_SEND;
  }

  private void describeQueues(long init) {
    DeviceAttributes limits = context.attributes();
    int maxDepth = limits.maxQueueDepth();
    int segments =
        Math.max(1, inRange("number of segments", asked.maxSegments(), 0, limits.maxSegments()));
    TYPE.set(init, kind.code);
    SEND_DEPTH.set(init, inRange("send depth", asked.sendDepth(), 0, maxDepth));
    SEND_SEGMENTS.set(init, segments);
    INLINE.set(init, inRange("inline size", asked.maxInlineBytes(), 0, Short.MAX_VALUE));
    if (hasReceiveQueue(asked)) {
      RECEIVE_DEPTH.set(init, inRange("receive depth", asked.receiveDepth(), 0, maxDepth));
      RECEIVE_SEGMENTS.set(init, segments);
    }
  }

  private Result create(long init) {
    SEND_CQ.set(init, sendCq.address());
    RECEIVE_CQ.set(init, kind == QueuePairKind.XRC_SEND ? 0 : receiveCq.address());
    SRQ.set(init, shared == null ? 0 : shared.address());
    boolean batches = asked.features().contains(Feature.SEND_BATCHES);
    boolean pooled =
        asked.features().contains(Feature.POOLED) && context.hasPool && kind.sendsReliably();
    if (!batches && !pooled && kind != QueuePairKind.XRC_SEND) {
      return Verbs.call("ibv_create_qp", domain.address(), init);
    }
    DOMAIN.set(init, domain.address());
    GIVEN.set(init, DOMAIN_GIVEN | (batches ? OPERATIONS_GIVEN : 0));
    OPERATIONS.set(init, batches ? operations() : 0);
    long raw = context.address();
    return pooled
        ? Hns.createPooledQueuePair(raw, init)
        : ExtendedCall.CREATE_QP.call(raw, raw, init);
  }

  /** All that the type allows, so that a batch can hold whatever a post can. */
  private int operations() {
    boolean reliable = kind.sendsReliably();
    int all =
        SENDS
            | (kind == QueuePairKind.UD ? 0 : WRITES)
            | (reliable ? READS : 0)
            | (reliable && context.declares(Capability.ATOMICS) ? ATOMICS : 0);
    return context.declares(Capability.IMMEDIATE_DATA) ? all : all & ~IMMEDIATES;
  }

  private QueuePairConfig granted(long init) {
    int segments = Math.max(1, sizeOr(asked.maxSegments(), SEND_SEGMENTS, init));
    boolean receives = hasReceiveQueue(asked);
    return asked
        .withDepths(
            sizeOr(asked.sendDepth(), SEND_DEPTH, init),
            receives ? sizeOr(asked.receiveDepth(), RECEIVE_DEPTH, init) : 0)
        .withMaxSegments(
            receives ? Math.min(segments, sizeOr(segments, RECEIVE_SEGMENTS, init)) : segments)
        .withMaxInlineBytes(INLINE.getInt(init));
  }

  /** A provider that reports no size has granted the asked one. */
  private static int sizeOr(int asked, Field granted, long init) {
    int size = granted.getInt(init);
    return size > 0 ? size : asked;
  }

  private String action() {
    return "create a queue pair (%s, %d sends, %d receives, %d segments, %d inline bytes) on %s"
        .formatted(
            asked.type(),
            asked.sendDepth(),
            asked.receiveDepth(),
            asked.maxSegments(),
            asked.maxInlineBytes(),
            context);
  }

  private static int flags(int bits, String... names) {
    return constant("IBV_QP_EX_WITH_" + String.join(" | IBV_QP_EX_WITH_", names), bits);
  }

  private static Field shared(String member, int offset, int size) {
    Abi.opaque("ibv_qp_init_attr").field(member, offset, size);
    return INIT.field(member, offset, size);
  }
}
