package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.TransitionEncoder.QpAttr;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The lifetime and the states of an {@code ibv_qp}. An XRC receiver has nothing else. */
final class QueuePairControl implements XrcDomain.Receiver {
  private static final Struct QUERIED = Abi.struct("ibv_qp_init_attr", 64);
  private static final Field NOTED_STATE = Abi.opaque("ibv_qp").field("state", 56, 4);

  final Handle handle;
  private final int number;

  /** The last state that we set. The device may have moved on to {@code ERROR} since. */
  volatile State lastSet = State.RESET;

  private final IbvContext context;
  private final QueuePairKind kind;

  QueuePairControl(
      IbvContext context, QueuePairKind kind, List<Handle> parents, LongSupplier create) {
    this.context = context;
    this.kind = kind;
    handle = Handle.create("queue pair", parents, create, raw -> Verbs.call("ibv_destroy_qp", raw));
    number = handle.call(EventReader.QP_NUMBER::getInt);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public State state() {
    State state = query();
    if (state == null) {
      // The library notes each move, also one that the provider makes after a fault.
      state = Codes.QP_STATE.decode(handle.call(NOTED_STATE::getInt), State.ERROR);
    } else if (!context.attributes().iwarp()) {
      return state;
    }
    // iWARP has no RESET, and the siw of older kernels reports no state at all.
    return state == State.ERROR ? state : lastSet;
  }

  @Override
  public void modify(Transition transition) {
    State target = TransitionEncoder.target(transition);
    if (target == State.ERROR) {
      fail();
      return;
    }
    if (target == State.READY_TO_RECEIVE || target == State.READY_TO_SEND) {
      context.require(Capability.MANUAL_CONNECTION);
    }
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      int mask = TransitionEncoder.encode(transition, kind, context, raw);
      synchronized (handle) {
        checkStep(state(), target);
        apply(target, raw, mask);
        if (transition instanceof Transition.ToDatagrams) {
          startDatagrams(raw);
        }
      }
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
                .check("move a queue pair of " + context + " to " + target);
          }
          lastSet = target;
        });
  }

  boolean answersQueries() {
    return query() != null;
  }

  /** Null if the provider has no such call. */
  private @Nullable State query() {
    try (Arena arena = Arena.ofConfined()) {
      long raw = QpAttr.STRUCT.allocate(arena);
      long init = QUERIED.allocate(arena);
      handle
          .call(queuePair -> Verbs.call("ibv_query_qp", queuePair, raw, QpAttr.STATE.bit(), init))
          .check("query a queue pair");
      return Codes.QP_STATE.decode(QpAttr.STATE.field().getInt(raw), State.ERROR);
    } catch (RdmaException e) {
      if (e.reason() == Reason.UNSUPPORTED) {
        return null;
      }
      throw e;
    }
  }

  /** Asks the device once, however many threads end the queue pair. */
  private void fail() {
    handle.run(
        _ -> {
          if (lastSet == State.ERROR) {
            return;
          }
          // An XRC receiver that was opened by its number has been moved by somebody else.
          checkStep(lastSet == State.RESET ? state() : lastSet, State.ERROR);
          try (Arena arena = Arena.ofConfined()) {
            step(State.ERROR, QpAttr.STRUCT.allocate(arena), 0);
          } catch (RdmaException e) {
            // iWARP devices refuse while the kernel is closing the connection, which flushes too.
            if (!context.attributes().iwarp()) {
              throw e;
            }
          }
        });
  }

  private static void checkStep(State from, State to) {
    if (!TransitionEncoder.isAllowed(from, to)) {
      throw new RdmaException(
          Reason.INVALID_STATE, "A queue pair cannot go from " + from + " to " + to);
    }
  }

  private void startDatagrams(long raw) {
    try {
      step(State.READY_TO_RECEIVE, raw, 0);
      step(State.READY_TO_SEND, raw, QpAttr.SEND_PSN.bit());
    } catch (RdmaException e) {
      step(State.RESET, raw, 0);
      throw e;
    }
  }

  private void step(State target, long raw, int mask) {
    apply(target, raw, mask | QpAttr.STATE.set(raw, Codes.QP_STATE.encode(target)));
  }
}
