package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ibv.TransitionEncoder.QpAttr;
import java.lang.foreign.Arena;

/**
 * Moves a queue pair by the attributes that the kernel's connection manager gives. librdmacm could
 * do this itself, but would then touch the queue pair whenever an event is read, closed or not.
 */
public final class ManagedQueuePair {
  /** Fills in an {@code ibv_qp_attr} for the state that it names, and an {@code int} mask. */
  public interface Attributes {
    void fill(long attributes, long mask);
  }

  private final IbvQueuePair queuePair;
  private final Attributes source;
  private final boolean iwarp;

  /** Creates the queue pair, in state {@code INIT}. */
  public ManagedQueuePair(
      IbvDevice device, ProtectionDomain domain, QueuePairConfig config, Attributes source) {
    if (config.type() != QueuePair.Type.RC) {
      throw Arguments.invalid("A connection manager connects only RC queue pairs");
    }
    this.queuePair = IbvProtectionDomain.on(device.context, domain).createQueuePair(config);
    this.iwarp = device.attributes().iwarp();
    this.source = source;
    try {
      move(State.INIT, 0);
    } catch (RuntimeException e) {
      queuePair.close();
      throw e;
    }
  }

  public QueuePair queuePair() {
    return queuePair;
  }

  /** Sets what runs when the application closes the queue pair, before it is destroyed. */
  public void beforeClose(Runnable action) {
    queuePair.beforeClose = action;
  }

  /** Makes the queue pair ready to send, with the depths that the connection manager agreed. */
  public void activate() {
    activate(-1, -1);
  }

  public void activate(int initiatorDepth, int responderResources) {
    move(State.INIT, 0); // The peer's rights are known only now.
    move(State.READY_TO_RECEIVE, responderResources);
    move(State.READY_TO_SEND, initiatorDepth);
  }

  /** Notes that the kernel has made the queue pair ready to send, as it does on iWARP. */
  public void activated() {
    queuePair.control.apply(State.READY_TO_SEND, 0, 0);
  }

  /** Flushes the queue pair, unless it is closed. */
  public void flush() {
    try {
      queuePair.modify(new Transition.ToError());
    } catch (RdmaException e) {
      // iWARP devices refuse while the kernel is closing the connection, which flushes too.
      if (e.reason() != RdmaException.Reason.CLOSED && !iwarp) {
        throw e;
      }
    }
  }

  private void move(State target, int depth) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      long mask = arena.allocate(Integer.BYTES, Integer.BYTES).address();
      QpAttr.STATE.set(raw, Codes.QP_STATE.encode(target));
      source.fill(raw, mask);
      if (depth >= 0 && target != State.INIT) {
        (target == State.READY_TO_SEND ? QpAttr.INITIATOR_DEPTH : QpAttr.RESPONDER).set(raw, depth);
      }
      queuePair.control.apply(target, raw, Field.INT.getInt(mask));
    }
  }
}
