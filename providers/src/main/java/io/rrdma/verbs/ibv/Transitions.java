package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ibv.QueueLayouts.AhAttr;
import io.rrdma.verbs.ibv.QueueLayouts.QpAttr;

/** Writes a {@link Transition} as an {@code ibv_qp_attr}. */
final class Transitions {
  private static final int MAX_24_BITS = 0xffffff;

  private Transitions() {}

  /** The state that the first step leads to. */
  static State target(Transition transition) {
    return switch (transition) {
      case Transition.ToDatagrams _ -> State.INIT;
      case Transition.ToInit _ -> State.INIT;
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
  static int encode(Transition transition, Service service, IbvDevice device, long raw) {
    if (!(transition instanceof Transition.ToError || transition instanceof Transition.ToReset)
        && (transition instanceof Transition.ToDatagrams) != (service == Service.UD)) {
      throw Arguments.invalid(
          "ToDatagrams is the one way to start a UD queue pair, and starts no other");
    }
    int mask = QpAttr.STATE.set(raw, Codes.QP_STATE.encode(target(transition)));
    return switch (transition) {
      case Transition.ToInit init ->
          mask
              | QpAttr.PKEY_INDEX.set(
                  raw, inRange("partition index", init.partitionIndex(), 0, 0xffff))
              | QpAttr.PORT.set(raw, device.checkPort(init.port()))
              | QpAttr.ACCESS.set(raw, Codes.accessFlags(init.access()));
      case Transition.ToReadyToReceive receive -> mask | toReceive(receive, service, device, raw);
      case Transition.ToReadyToSend send -> mask | toSend(send, service, device, raw);
      case Transition.ToDatagrams start -> {
        QpAttr.SEND_PSN.set(
            raw, inRange("PSN", start.sendPsn(), 0, MAX_24_BITS)); // For the last step.
        yield mask
            | QpAttr.PKEY_INDEX.set(
                raw, inRange("partition index", start.partitionIndex(), 0, 0xffff))
            | QpAttr.PORT.set(raw, device.checkPort(start.port()))
            | QpAttr.QUEUE_KEY.set(raw, start.queueKey());
      }
      default -> mask;
    };
  }

  static void encode(AddressVector vector, IbvDevice device, long raw) {
    AhAttr.PORT.set(raw, device.checkPort(vector.port()));
    AhAttr.LID.set(raw, inRange("LID", vector.lid(), 0, 0xffff));
    AhAttr.SERVICE_LEVEL.set(raw, inRange("service level", vector.serviceLevel(), 0, 15));
    Gid gid = vector.gid();
    if (gid != null) {
      AhAttr.IS_GLOBAL.set(raw, 1);
      AhAttr.GID_HIGH.setBigEndian(raw, gid.high());
      AhAttr.GID_LOW.setBigEndian(raw, gid.low());
      AhAttr.SOURCE_GID_INDEX.set(raw, inRange("GID index", vector.sourceGidIndex(), 0, 255));
      AhAttr.HOP_LIMIT.set(raw, inRange("hop limit", vector.hopLimit(), 0, 255));
      AhAttr.TRAFFIC_CLASS.set(raw, inRange("traffic class", vector.trafficClass(), 0, 255));
      AhAttr.FLOW_LABEL.set(raw, inRange("flow label", vector.flowLabel(), 0, 0xfffff));
    }
  }

  private static int toReceive(
      Transition.ToReadyToReceive to, Service service, IbvDevice device, long raw) {
    int mtu = Codes.MTU.encode(to.mtu());
    if (mtu < 0) {
      throw Arguments.invalid("The MTU must be 256, 512, 1024, 2048 or 4096, not " + to.mtu());
    }
    encode(to.peer(), device, QpAttr.VECTOR.field().in(raw));
    int mask =
        QpAttr.VECTOR.bit()
            | QpAttr.MTU.set(raw, mtu)
            | QpAttr.PEER.set(raw, inRange("peer's queue pair", to.peerQueuePair(), 0, MAX_24_BITS))
            | QpAttr.RECEIVE_PSN.set(raw, inRange("PSN", to.receivePsn(), 0, MAX_24_BITS));
    if (service.receivesReliably()) {
      int most = Math.min(255, device.attributes().maxResponderResources());
      mask |=
          QpAttr.RESPONDER.set(
              raw, inRange("responder resources", to.responderResources(), 0, most));
      mask |= QpAttr.MIN_RNR_TIMER.set(raw, inRange("RNR timer", to.minRnrTimer(), 0, 31));
    }
    return mask;
  }

  private static int toSend(
      Transition.ToReadyToSend to, Service service, IbvDevice device, long raw) {
    int mask = QpAttr.SEND_PSN.set(raw, inRange("PSN", to.sendPsn(), 0, MAX_24_BITS));
    if (service != Service.UC) {
      mask |= QpAttr.TIMEOUT.set(raw, inRange("time-out", to.timeout(), 0, 31));
    }
    if (service.sendsReliably()) {
      int most = Math.min(255, device.attributes().maxInitiatorDepth());
      mask |= QpAttr.RETRIES.set(raw, inRange("retry count", to.retries(), 0, 7));
      mask |= QpAttr.RNR_RETRIES.set(raw, inRange("RNR retry count", to.rnrRetries(), 0, 7));
      mask |=
          QpAttr.INITIATOR_DEPTH.set(raw, inRange("initiator depth", to.initiatorDepth(), 0, most));
    }
    return mask;
  }
}
