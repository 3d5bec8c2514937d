package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ibv.DeviceLayouts.Context;
import io.rrdma.verbs.ibv.QueueLayouts.QpAttr;
import io.rrdma.verbs.ibv.QueueLayouts.QpInit;
import io.rrdma.verbs.ibv.QueueLayouts.Queue;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import java.lang.foreign.Arena;
import java.util.List;

/** An {@code ibv_qp}. */
final class IbvQueuePair implements QueuePair {
  final IbvDevice device;
  private final Handle handle;
  private final int number;
  private final QueuePairConfig config;
  private final SendQueue sends;
  private final WorkQueue receives;

  /** The last state that we set. The device may have moved on to {@code ERROR} since. */
  private volatile State lastSet = State.RESET;

  IbvQueuePair(IbvProtectionDomain domain, QueuePairConfig asked) {
    device = domain.device;
    Handle sendCq = IbvCompletionQueue.on(device, asked.sendCompletions()).handle;
    Handle receiveCq = IbvCompletionQueue.on(device, asked.receiveCompletions()).handle;
    try (Arena arena = Arena.ofConfined()) {
      long init = QpInit.STRUCT.allocate(arena);
      describe(asked, device.attributes(), init);
      handle =
          Handle.create(
              "queue pair",
              List.of(domain.handle, sendCq, receiveCq),
              () -> {
                QpInit.SEND_CQ.set(init, sendCq.address());
                QpInit.RECEIVE_CQ.set(init, receiveCq.address());
                return Verbs.call("ibv_create_qp", domain.handle.address(), init)
                    .pointer(errno -> LockedMemory.failure(creation(asked, domain.device), errno));
              },
              queuePair -> Verbs.call("ibv_destroy_qp", queuePair));
      config = granted(asked, init);
    }
    synchronized (handle) {
      number = Queue.QP_NUMBER.getInt(handle.address());
      long context = device.handle.address();
      int segments = config.maxSegments();
      long postSend = Context.POST_SEND.get(context);
      long postReceive = Context.POST_RECV.get(context);
      sends =
          new SendQueue(
              device,
              new WorkQueue("send queue", handle, postSend, Wr.SEND, config.sendDepth(), segments),
              config.maxInlineBytes());
      receives =
          new WorkQueue(
              "receive queue", handle, postReceive, Wr.RECEIVE, config.receiveDepth(), segments);
    }
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public QueuePairConfig config() {
    return config;
  }

  @Override
  public State state() {
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      long init = QpInit.STRUCT.allocate(arena);
      handle
          .call(queuePair -> Verbs.call("ibv_query_qp", queuePair, raw, QpAttr.STATE.bit(), init))
          .check("query a queue pair");
      State state = Codes.QP_STATE.decode(QpAttr.STATE.field().getInt(raw), State.ERROR);
      // iWARP has no RESET, and the siw of older kernels reports no state at all.
      return state == State.ERROR ? state : lastSet;
    }
  }

  @Override
  public boolean supports(Capability capability) {
    return device.supports(capability);
  }

  @Override
  public void modify(Transition transition) {
    State target = Transitions.target(transition);
    if (target == State.READY_TO_RECEIVE || target == State.READY_TO_SEND) {
      device.require(Capability.MANUAL_CONNECTION);
    }
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      int mask = Transitions.encode(transition, device, raw);
      synchronized (handle) {
        State from = target == State.ERROR || target == State.RESET ? lastSet : state();
        if (!Transitions.isAllowed(from, target)) {
          throw new RdmaException(
              Reason.INVALID_STATE, "A queue pair cannot go from " + from + " to " + target);
        }
        apply(target, raw, mask);
      }
    }
  }

  @Override
  public void post(SendRequest first) {
    State state = lastSet;
    if (state != State.READY_TO_SEND && state != State.ERROR) {
      throw tooEarly("Sends", State.READY_TO_SEND, state);
    }
    sends.post(first);
  }

  @Override
  public void post(ReceiveRequest first) {
    if (lastSet == State.RESET) {
      throw tooEarly("Receives", State.INIT, State.RESET);
    }
    receives.begin();
    try {
      for (ReceiveRequest request = first; request != null; request = request.next()) {
        receives.stage(request);
      }
      receives.flush();
    } finally {
      receives.end();
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Applies an {@code ibv_qp_attr} that leads to {@code target}. */
  void apply(State target, long attributes, int mask) {
    handle.run(
        queuePair -> {
          if (mask != 0) {
            Verbs.call("ibv_modify_qp", queuePair, attributes, mask)
                .check("move a queue pair of " + device + " to " + target);
          }
          lastSet = target;
        });
  }

  private PostException tooEarly(String what, State needed, State state) {
    var _ = handle.address(); // That it is closed matters more.
    return new PostException(
        Reason.INVALID_STATE,
        "%s need a queue pair in state %s, and this one is in %s".formatted(what, needed, state),
        0);
  }

  private static void describe(QueuePairConfig asked, DeviceAttributes limits, long init) {
    int maxDepth = limits.maxQueueDepth();
    int segments =
        Math.max(1, inRange("number of segments", asked.maxSegments(), 0, limits.maxSegments()));
    QpInit.TYPE.set(init, QpInit.RC);
    QpInit.SEND_DEPTH.set(init, inRange("send depth", asked.sendDepth(), 0, maxDepth));
    QpInit.RECEIVE_DEPTH.set(init, inRange("receive depth", asked.receiveDepth(), 0, maxDepth));
    QpInit.SEND_SEGMENTS.set(init, segments);
    QpInit.RECEIVE_SEGMENTS.set(init, segments);
    QpInit.INLINE.set(init, inRange("inline size", asked.maxInlineBytes(), 0, Short.MAX_VALUE));
  }

  private static QueuePairConfig granted(QueuePairConfig asked, long init) {
    return new QueuePairConfig(
        asked.sendCompletions(),
        asked.receiveCompletions(),
        QpInit.SEND_DEPTH.getInt(init),
        QpInit.RECEIVE_DEPTH.getInt(init),
        Math.min(QpInit.SEND_SEGMENTS.getInt(init), QpInit.RECEIVE_SEGMENTS.getInt(init)),
        QpInit.INLINE.getInt(init));
  }

  private static String creation(QueuePairConfig asked, IbvDevice device) {
    return "create a queue pair of %d sends, %d receives, %d segments and %d inline bytes on %s"
        .formatted(
            asked.sendDepth(),
            asked.receiveDepth(),
            asked.maxSegments(),
            asked.maxInlineBytes(),
            device);
  }
}
