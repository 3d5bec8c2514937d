package io.rrdma.transport.device;

import io.rrdma.transport.link.Backing;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a connection's own memory registered while it is used, or while there is room for it. */
final class OwnMemory implements Backing {
  private static final ErrorLog ERRORS = new ErrorLog(OwnMemory.class);
  private static final long RETRY_NS = 100_000_000;

  /**
   * What it works with.
   *
   * @param shrinkPool frees the send pool, if that is the connection's own
   */
  record Gear(
      Slabs slabs,
      ProtectionDomain domain,
      Control control,
      Agenda agenda,
      Loop loop,
      Runnable shrinkPool,
      Consumer<RdmaException> onFault) {}

  private enum State {
    RESTING,
    REGISTERING,
    READY
  }

  private final Gear gear;
  private final Slab slab;
  private final boolean mayRest;
  private State state = State.RESTING;
  private boolean used;

  /**
   * Part of a control call.
   *
   * @param mayRest whether a quiet connection needs none of the slab registered
   */
  OwnMemory(Gear gear, int bytes, boolean mayRest) {
    this.gear = gear;
    this.mayRest = mayRest;
    slab = gear.slabs.allocate(bytes);
    if (!mayRest || !gear.slabs.areCrowded()) {
      slab.registeredIn(gear.domain);
      state = State.READY;
    }
  }

  @Override
  public Slab slab() {
    return slab;
  }

  @Override
  public boolean isReady() {
    if (state == State.RESTING) {
      gear.control.submit(() -> slab.register(gear.domain), this::onRegistered);
      state = State.REGISTERING;
    }
    return state == State.READY;
  }

  @Override
  public void onUsed() {
    used = true;
  }

  @Override
  public void onQuiet() {
    if (!used && gear.slabs.areCrowded()) {
      gear.shrinkPool.run();
      if (mayRest && state == State.READY) {
        gear.control.submit(slab::close, _ -> {});
        state = State.RESTING;
      }
    }
    used = false;
  }

  /** The flush asks again, unless the connection has ended. */
  private void tryAgain() {
    state = State.RESTING;
    gear.agenda.flushLater();
  }

  private void onRegistered(@Nullable RdmaException failure) {
    if (failure == null) {
      state = State.READY;
      gear.agenda.flushLater();
    } else if (failure.reason() == RdmaException.Reason.LIMIT_REACHED) {
      ERRORS.report("A message waits for locked memory", String.valueOf(failure.getMessage()));
      gear.loop.timer(this::tryAgain).set(RETRY_NS);
    } else {
      gear.onFault.accept(failure);
    }
  }
}
