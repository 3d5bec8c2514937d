package io.rrdma.reactor.client;

import io.rrdma.reactor.call.CallTable;
import io.rrdma.reactor.session.Session;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** One session of a client that balances, and whether it should get calls. On the loop. */
final class Replica {
  enum Standing {
    READY,
    /** It has refused calls, and for a while gets only those that have nowhere else to go. */
    RESTING,
    /** Its loop does not answer. A call that was sent to it now could not be taken back. */
    SILENT
  }

  interface Owner {
    /** Whether calls could go elsewhere, now or soon. */
    boolean hasOthers();

    /** Whether some replica that is ready would give a call a place at once. */
    boolean hasFreePlace();

    void onStandingChanged(Replica replica);
  }

  /** Silence is counted in ticks, so a pause of this process is never held against a replica. */
  private static final long TICK_NS = 50_000_000;

  private static final int TICKS_TO_PING = 2;
  private static final int TICKS_TO_SILENCE = 5;

  /** So many refusals with no answer between them concern the replica, and not the calls. */
  private static final int MOST_REFUSALS = 5;

  final Session session;
  final CallTable calls;
  final Pace pace = new Pace();
  private final Backoff backoff;
  private final Owner owner;
  private final LoopTimer watch;
  private final LoopTimer rest;
  private final boolean answersPings;
  private boolean silent;
  private boolean resting;
  private boolean removed;
  private int refusals;
  private int heard;
  private int quietTicks;

  Replica(Session session, Backoff backoff, Owner owner) {
    this.session = session;
    this.backoff = backoff;
    this.owner = owner;
    calls = session.calls();
    answersPings = session.answersPings();
    watch = calls.loop().timer(this::tick);
    rest = calls.loop().timer(this::onRested);
  }

  Standing standing() {
    return silent ? Standing.SILENT : resting ? Standing.RESTING : Standing.READY;
  }

  boolean beats(Replica other) {
    return pace.beats(calls.load(), other.pace, other.calls.load());
  }

  /** It is given a call, so it should be heard from. An idle replica is not watched. */
  void onChosen() {
    if (heard != calls.framesHeard() || !watch.isSet()) {
      heard = calls.framesHeard();
      quietTicks = 0;
      if (!watch.isSet()) {
        watch.set(TICK_NS);
      }
    }
  }

  void onAnswered() {
    onHeard();
    if (refusals > 0) {
      refusals = 0;
      backoff.reset();
    }
  }

  void onRefused(Reason reason) {
    onHeard();
    refusals = Math.min(refusals + 1, MOST_REFUSALS);
    boolean unfit =
        reason == Reason.LIMIT_REACHED || reason == Reason.CLOSED || refusals == MOST_REFUSALS;
    if (unfit && !resting && !removed) {
      resting = true;
      rest.set(backoff.nextNs());
      owner.onStandingChanged(this);
    }
  }

  void onHeard() {
    if (silent && !removed) {
      silent = false;
      owner.onStandingChanged(this);
    }
  }

  void onRemoved() {
    removed = true;
    watch.cancel();
    rest.cancel();
  }

  RdmaException silence() {
    return new RdmaException(
        Reason.TIMED_OUT, this + " does not answer: see whether it is paused or cut off");
  }

  /** Any thread may call. */
  @Override
  public String toString() {
    return session.peer().remoteAddress().toString();
  }

  /** A slow handler is silent too, so only a PING that goes unanswered tells. */
  private void tick() {
    for (int left = calls.load() - calls.madeCount(); left > 0 && owner.hasFreePlace(); left--) {
      calls.moveOldestWaiting();
    }
    if (removed) {
      return;
    } else if (heard != calls.framesHeard() || !answersPings || !owner.hasOthers()) {
      if (calls.hasUnsent()) { // They could still go elsewhere, so it stays under watch.
        heard = calls.framesHeard();
        quietTicks = 0;
        watch.set(TICK_NS);
      }
      return;
    }
    if (++quietTicks == TICKS_TO_SILENCE) {
      silent = true;
      owner.onStandingChanged(this);
      return;
    }
    watch.set(TICK_NS);
    if (quietTicks == TICKS_TO_PING) {
      session.ping();
    }
  }

  private void onRested() {
    resting = false;
    owner.onStandingChanged(this);
  }
}
