package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.TransitionEncoder.QpAttr;
import java.lang.foreign.Arena;
import java.util.function.LongConsumer;

/**
 * Moves a queue pair by the attributes that the kernel's connection manager gives. librdmacm could
 * do this itself, but would then touch the queue pair whenever an event is read, closed or not.
 */
public final class ManagedQueuePair {
  /** The connection manager's id. */
  public interface Manager {
    /** Fills in an {@code ibv_qp_attr} for the state that it names, and an {@code int} mask. */
    void fill(long attributes, long mask);

    /** What came with the peer's request or answer, so far. */
    Ece peerEce();

    /** Sets what goes with this side's. */
    void offer(Ece own);
  }

  /** The code for 0.64 ms. */
  private static final int RNR_TIMER = 12;

  private final IbvQueuePair queuePair;
  private final Manager source;

  /** Creates the queue pair, in state {@code INIT}. */
  public ManagedQueuePair(
      IbvDevice device, ProtectionDomain domain, QueuePairConfig config, Manager source) {
    if (config.type() != QueuePair.Type.RC) {
      throw Arguments.invalid("A connection manager connects only RC queue pairs");
    }
    this.queuePair = IbvProtectionDomain.on(device.context, domain).createQueuePair(config);

    this.source = source;
    try {
      Ece asked = source.peerEce();
      if (asked.vendor() != 0) {
        adopt(asked);
      }
      move(State.INIT, _ -> {}); // The device says which of the options it takes as it moves.
      Ece own = ece();
      if (own.vendor() != 0) {
        source.offer(own);
      }
    } catch (RuntimeException e) {
      queuePair.close();
      throw e;
    }
  }

  public QueuePair queuePair() {
    return queuePair;
  }

  /** Sets what runs when the application fails or closes the queue pair, before it does. */
  public void beforeEnd(Runnable action) {
    queuePair.beforeEnd = action;
  }

  /** Makes the queue pair ready to send, with the depths that the connection manager agreed. */
  public void activate() {
    adopt(source.peerEce());
    activate(_ -> {}, _ -> {});
  }

  /**
   * The same for the side that accepts, with the depths of its answer.
   *
   * @param trafficClass 0 for the request's
   */
  public void activate(Handshake answer, int trafficClass) {
    activate(
        raw -> {
          QpAttr.RESPONDER.set(raw, answer.responderResources());
          if (trafficClass != 0) {
            IbvAddressHandle.TRAFFIC_CLASS.set(QpAttr.VECTOR.field().in(raw), trafficClass);
          }
        },
        raw -> QpAttr.INITIATOR_DEPTH.set(raw, answer.initiatorDepth()));
  }

  /** Notes that the kernel has made the queue pair ready to send, as it does on iWARP. */
  public void activated() {
    queuePair.control.apply(State.READY_TO_SEND, 0, 0);
  }

  /** Flushes the queue pair, unless it is closed. */
  public void flush() {
    try {
      queuePair.control.modify(new Transition.ToError());
    } catch (RdmaException e) {
      if (e.reason() != RdmaException.Reason.CLOSED) {
        throw e;
      }
    }
  }

  /** rdma-core has these calls from 31. */
  private Ece ece() {
    return Verbs.LIBRARY.has("ibv_query_ece")
        ? Ece.from(raw -> call("ibv_query_ece", raw))
        : Ece.NONE;
  }

  private void adopt(Ece peer) {
    Ece agreed = ece().answering(peer);
    int error = agreed.vendor() == 0 ? 0 : agreed.passTo(raw -> call("ibv_set_ece", raw)).error();
    if (error != 0 && error != Errno.EOPNOTSUPP) {
      throw Errno.failure("take the peer's connection options (ECE)", error);
    }
  }

  private Result call(String function, long argument) {
    return queuePair.control.handle.call(raw -> Verbs.call(function, raw, argument));
  }

  private void activate(LongConsumer toReceive, LongConsumer toSend) {
    move(State.INIT, _ -> {}); // The peer's rights are known only now.
    move(State.READY_TO_RECEIVE, toReceive.andThen(ManagedQueuePair::shortenRnrTimer));
    move(State.READY_TO_SEND, toSend);
  }

  /** The kernel gives 0, which is the longest wait of all: 655 ms for each send that is early. */
  private static void shortenRnrTimer(long raw) {
    if (QpAttr.MIN_RNR_TIMER.field().get(raw) == 0) {
      QpAttr.MIN_RNR_TIMER.set(raw, RNR_TIMER);
    }
  }

  private void move(State target, LongConsumer amend) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      long mask = arena.allocate(Integer.BYTES, Integer.BYTES).address();
      QpAttr.STATE.set(raw, Codes.QP_STATE.encode(target));
      source.fill(raw, mask);
      amend.accept(raw);
      queuePair.control.apply(target, raw, Field.INT.getInt(mask));
    }
  }
}
