package io.rrdma.verbs.soft;

import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.Transition;

/** Which changes of state are allowed, and with which attributes. */
public final class SoftTransitions {
  private SoftTransitions() {}

  /** Returns the state that a transition leads to, or refuses it. */
  public static State check(QueuePair.Type type, State state, Transition transition) {
    boolean datagrams = type == QueuePair.Type.UD;
    return switch (transition) {
      case Transition.ToInit init -> {
        Checks.range("The port", init.port(), 1, 1);
        Checks.range("partitionIndex", init.partitionIndex(), 0, 0);
        yield expect(state, state == State.INIT ? State.INIT : State.RESET, State.INIT);
      }
      case Transition.ToReadyToReceive path -> {
        Checks.argument(!datagrams, "A UD queue pair has no peer: use ToDatagrams");
        Checks.range("responderResources", path.responderResources(), 0, SoftLimits.MAX_READS);
        Checks.range("minRnrTimer", path.minRnrTimer(), 0, 31);
        Checks.range("peerQueuePair", path.peerQueuePair(), 0, 0xff_ffff);
        Checks.argument(
            Integer.bitCount(path.mtu()) == 1 && path.mtu() >= 256 && path.mtu() <= SoftLimits.MTU,
            "The MTU must be 256, 512, 1024, 2048 or 4096");
        yield expect(state, State.INIT, State.READY_TO_RECEIVE);
      }
      case Transition.ToReadyToSend start -> {
        Checks.range("initiatorDepth", start.initiatorDepth(), 0, SoftLimits.MAX_READS);
        Checks.range("timeout", start.timeout(), 0, 31);
        Checks.range("retries", start.retries(), 0, 7);
        Checks.range("rnrRetries", start.rnrRetries(), 0, 7);
        yield expect(state, State.READY_TO_RECEIVE, State.READY_TO_SEND);
      }
      case Transition.ToDatagrams start -> {
        Checks.argument(datagrams, "ToDatagrams is for UD queue pairs: use ToInit");
        Checks.range("The port", start.port(), 1, 1);
        Checks.range("partitionIndex", start.partitionIndex(), 0, 0);
        yield expect(state, State.RESET, State.READY_TO_SEND);
      }
      case Transition.ToError _ ->
          expect(state, state == State.RESET ? State.INIT : state, State.ERROR);
      case Transition.ToReset _ -> State.RESET;
    };
  }

  static State expect(State state, State from, State to) {
    if (state != from) {
      throw new RdmaException(
          Reason.INVALID_STATE,
          "A queue pair cannot go from %s to %s: bring it to %s first".formatted(state, to, from));
    }
    return to;
  }
}
