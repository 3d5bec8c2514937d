package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;
import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;

/** Writes a {@link Transition} as an {@code ibv_qp_attr}. */
final class TransitionEncoder {
  /** A member of {@code ibv_qp_attr}, and the bit that says that it is set. */
  record QpAttr(Field field, int bit) {
    static final Struct STRUCT = Abi.struct("ibv_qp_attr", 144);
    static final QpAttr STATE = of("qp_state", 0, 4, "STATE", 0);
    static final QpAttr MTU = of("path_mtu", 8, 4, "PATH_MTU", 8);
    static final QpAttr QUEUE_KEY = of("qkey", 16, 4, "QKEY", 6);
    static final QpAttr RECEIVE_PSN = of("rq_psn", 20, 4, "RQ_PSN", 12);
    static final QpAttr SEND_PSN = of("sq_psn", 24, 4, "SQ_PSN", 16);
    static final QpAttr PEER = of("dest_qp_num", 28, 4, "DEST_QPN", 20);
    static final QpAttr ACCESS = of("qp_access_flags", 32, 4, "ACCESS_FLAGS", 3);
    static final QpAttr VECTOR = of("ah_attr", 56, 32, "AV", 7);
    static final QpAttr PKEY_INDEX = of("pkey_index", 120, 2, "PKEY_INDEX", 4);
    static final QpAttr INITIATOR_DEPTH = of("max_rd_atomic", 126, 1, "MAX_QP_RD_ATOMIC", 13);
    static final QpAttr RESPONDER = of("max_dest_rd_atomic", 127, 1, "MAX_DEST_RD_ATOMIC", 17);
    static final QpAttr MIN_RNR_TIMER = of("min_rnr_timer", 128, 1, "MIN_RNR_TIMER", 15);
    static final QpAttr PORT = of("port_num", 129, 1, "PORT", 5);
    static final QpAttr TIMEOUT = of("timeout", 130, 1, "TIMEOUT", 9);
    static final QpAttr RETRIES = of("retry_cnt", 131, 1, "RETRY_CNT", 10);
    static final QpAttr RNR_RETRIES = of("rnr_retry", 132, 1, "RNR_RETRY", 11);

    private static QpAttr of(String member, int offset, int size, String name, int shift) {
      return new QpAttr(STRUCT.field(member, offset, size), constant("IBV_QP_" + name, 1 << shift));
    }

    /** Sets the member, and returns its bit. */
    int set(long attributes, long value) {
      field.set(attributes, value);
      return bit;
    }
  }

  private static final int MAX_24_BITS = 0xffffff;

  private TransitionEncoder() {}

  /** The state that the first step leads to. */
  static State target(Transition transition) {
    return switch (transition) {
      case Transition.ToDatagrams _, Transition.ToInit _ -> State.INIT;
      case Transition.ToReadyToReceive _ -> State.READY_TO_RECEIVE;
      case Transition.ToReadyToSend _ -> State.READY_TO_SEND;
      case Transition.ToError _ -> State.ERROR;
      case Transition.ToReset _ -> State.RESET;
    };
  }

  /** Whether the state table has this step. Devices differ in what else they let through. */
  static boolean isAllowed(State from, State to) {
    return switch (to) {
      case RESET -> true;
      case INIT -> from == State.RESET || from == State.INIT;
      case READY_TO_RECEIVE -> from == State.INIT;
      case READY_TO_SEND -> from == State.READY_TO_RECEIVE;
      case ERROR -> from != State.RESET;
    };
  }

  /** Returns the mask of what was set. */
  static int encode(Transition transition, QueuePairKind kind, IbvContext context, long raw) {
    if (!(transition instanceof Transition.ToError || transition instanceof Transition.ToReset)
        && (transition instanceof Transition.ToDatagrams) != (kind == QueuePairKind.UD)) {
      throw Arguments.invalid(
          "ToDatagrams is the one way to start a UD queue pair, and starts no other");
    }
    int mask = QpAttr.STATE.set(raw, Codes.QP_STATE.encode(target(transition)));
    return switch (transition) {
      case Transition.ToInit init ->
          mask
              | onPort(init.port(), init.partitionIndex(), context, raw)
              | QpAttr.ACCESS.set(raw, Codes.accessFlags(init.access()));
      case Transition.ToReadyToReceive receive -> mask | toReceive(receive, kind, context, raw);
      case Transition.ToReadyToSend send -> mask | toSend(send, kind, context, raw);
      case Transition.ToDatagrams start -> {
        QpAttr.SEND_PSN.set(
            raw, inRange("PSN", start.sendPsn(), 0, MAX_24_BITS)); // For the last step.
        yield mask
            | onPort(start.port(), start.partitionIndex(), context, raw)
            | QpAttr.QUEUE_KEY.set(raw, start.queueKey());
      }
      default -> mask;
    };
  }

  private static int onPort(int port, int partitionIndex, IbvContext context, long raw) {
    return QpAttr.PKEY_INDEX.set(raw, inRange("partition index", partitionIndex, 0, 0xffff))
        | QpAttr.PORT.set(raw, context.checkPort(port));
  }

  private static int toReceive(
      Transition.ToReadyToReceive to, QueuePairKind kind, IbvContext context, long raw) {
    int mtu = Codes.MTU.encode(to.mtu());
    if (mtu < 0) {
      throw Arguments.invalid("The MTU must be 256, 512, 1024, 2048 or 4096, not " + to.mtu());
    }
    IbvAddressHandle.encode(to.peer(), context, QpAttr.VECTOR.field().in(raw));
    int mask =
        QpAttr.VECTOR.bit()
            | QpAttr.MTU.set(raw, mtu)
            | QpAttr.PEER.set(raw, inRange("peer's queue pair", to.peerQueuePair(), 0, MAX_24_BITS))
            | QpAttr.RECEIVE_PSN.set(raw, inRange("PSN", to.receivePsn(), 0, MAX_24_BITS));
    if (kind.receivesReliably()) {
      int most = Math.min(255, context.attributes().maxResponderResources());
      mask |=
          QpAttr.RESPONDER.set(
              raw, inRange("responder resources", to.responderResources(), 0, most));
      mask |= QpAttr.MIN_RNR_TIMER.set(raw, inRange("RNR timer", to.minRnrTimer(), 0, 31));
    }
    return mask;
  }

  private static int toSend(
      Transition.ToReadyToSend to, QueuePairKind kind, IbvContext context, long raw) {
    int mask = QpAttr.SEND_PSN.set(raw, inRange("PSN", to.sendPsn(), 0, MAX_24_BITS));
    if (kind != QueuePairKind.UC) {
      mask |= QpAttr.TIMEOUT.set(raw, inRange("time-out", to.timeout(), 0, 31));
    }
    if (kind.sendsReliably()) {
      int most = Math.min(255, context.attributes().maxInitiatorDepth());
      mask |= QpAttr.RETRIES.set(raw, inRange("retry count", to.retries(), 0, 7));
      mask |= QpAttr.RNR_RETRIES.set(raw, inRange("RNR retry count", to.rnrRetries(), 0, 7));
      mask |=
          QpAttr.INITIATOR_DEPTH.set(raw, inRange("initiator depth", to.initiatorDepth(), 0, most));
    }
    return mask;
  }
}
