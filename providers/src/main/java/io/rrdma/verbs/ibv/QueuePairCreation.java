package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueuePairConfig.Feature;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.QueueLayouts.QpInit;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a configuration into the call that creates its queue pair. */
final class QueuePairCreation {
  record Created(QueuePairControl control, QueuePairConfig granted) {}

  private final IbvProtectionDomain domain;
  private final IbvDevice device;
  private final QueuePairConfig asked;
  private final Service service;
  private final Handle sendCq;
  private final Handle receiveCq;
  private final @Nullable Handle shared;

  QueuePairCreation(IbvProtectionDomain domain, QueuePairConfig asked) {
    this.domain = domain;
    this.asked = asked;
    device = domain.device;
    service = Service.of(asked.type());
    sendCq = IbvCompletionQueue.on(device, asked.sendCompletions()).handle;
    receiveCq = IbvCompletionQueue.on(device, asked.receiveCompletions()).handle;
    SharedReceiveQueue queue = asked.sharedReceives();
    shared = queue == null ? null : IbvSharedQueue.on(device, queue).handle;
    if (shared != null && service != Service.RC && service != Service.UD) {
      throw Arguments.invalid("Only RC and UD queue pairs can use a shared receive queue");
    }
  }

  Created run() {
    List<Handle> parents = new ArrayList<>(List.of(domain.handle, sendCq, receiveCq));
    if (shared != null) {
      parents.add(shared);
    }
    try (Arena arena = Arena.ofConfined()) {
      long init = QpInit.STRUCT.allocate(arena);
      describeQueues(init);
      QueuePairControl control =
          new QueuePairControl(
              device,
              service,
              parents,
              () -> create(init).pointer(errno -> LockedMemory.failure(action(), errno)));
      return new Created(control, granted(init));
    }
  }

  static boolean hasReceiveQueue(QueuePairConfig config) {
    return config.sharedReceives() == null && Service.of(config.type()) != Service.XRC_SEND;
  }

  private void describeQueues(long init) {
    DeviceAttributes limits = device.attributes();
    int maxDepth = limits.maxQueueDepth();
    int segments =
        Math.max(1, inRange("number of segments", asked.maxSegments(), 0, limits.maxSegments()));
    QpInit.TYPE.set(init, service.code);
    QpInit.SEND_DEPTH.set(init, inRange("send depth", asked.sendDepth(), 0, maxDepth));
    QpInit.SEND_SEGMENTS.set(init, segments);
    QpInit.INLINE.set(init, inRange("inline size", asked.maxInlineBytes(), 0, Short.MAX_VALUE));
    if (hasReceiveQueue(asked)) {
      QpInit.RECEIVE_DEPTH.set(init, inRange("receive depth", asked.receiveDepth(), 0, maxDepth));
      QpInit.RECEIVE_SEGMENTS.set(init, segments);
    }
  }

  private Result create(long init) {
    QpInit.SEND_CQ.set(init, sendCq.address());
    QpInit.RECEIVE_CQ.set(init, service == Service.XRC_SEND ? 0 : receiveCq.address());
    QpInit.SRQ.set(init, shared == null ? 0 : shared.address());
    boolean batches = asked.features().contains(Feature.SEND_BATCHES);
    boolean pooled =
        asked.features().contains(Feature.POOLED) && device.hasPool && service.sendsReliably();
    if (!batches && !pooled && service != Service.XRC_SEND) {
      return Verbs.call("ibv_create_qp", domain.handle.address(), init);
    }
    QpInit.DOMAIN.set(init, domain.handle.address());
    QpInit.GIVEN.set(init, QpInit.DOMAIN_GIVEN | (batches ? QpInit.OPERATIONS_GIVEN : 0));
    QpInit.OPERATIONS.set(init, batches ? operations() : 0);
    long context = device.handle.address();
    return pooled
        ? Hns.createPooledQueuePair(context, init)
        : ExtendedCall.CREATE_QP.call(context, context, init);
  }

  /** All that the type allows, so that a batch can hold whatever a post can. */
  private int operations() {
    boolean reliable = service.sendsReliably();
    int all =
        QpInit.SENDS
            | (service == Service.UD ? 0 : QpInit.WRITES)
            | (reliable ? QpInit.READS : 0)
            | (reliable && device.declares(Capability.ATOMICS) ? QpInit.ATOMICS : 0);
    return device.declares(Capability.IMMEDIATE_DATA) ? all : all & ~QpInit.IMMEDIATES;
  }

  private QueuePairConfig granted(long init) {
    int segments = QpInit.SEND_SEGMENTS.getInt(init);
    boolean receives = hasReceiveQueue(asked);
    return asked
        .withDepths(
            QpInit.SEND_DEPTH.getInt(init), receives ? QpInit.RECEIVE_DEPTH.getInt(init) : 0)
        .withMaxSegments(
            receives ? Math.min(segments, QpInit.RECEIVE_SEGMENTS.getInt(init)) : segments)
        .withMaxInlineBytes(QpInit.INLINE.getInt(init));
  }

  private String action() {
    return "create a queue pair (%s, %d sends, %d receives, %d segments, %d inline bytes) on %s"
        .formatted(
            asked.type(),
            asked.sendDepth(),
            asked.receiveDepth(),
            asked.maxSegments(),
            asked.maxInlineBytes(),
            device);
  }
}
