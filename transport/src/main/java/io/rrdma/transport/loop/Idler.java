package io.rrdma.transport.loop;

/** Decides how a polling thread spends a quiet spell: it spins, then yields, then sleeps. */
final class Idler {
  /** Longer than a round trip over a socket, and short enough to share a core with the peer. */
  private static final long MAX_SPIN_NS = 50_000;

  private final long sleepAfterNs;
  private final long yieldAfterNs;
  private long quietSinceNs;
  private boolean worked = true;

  /** With {@code Long.MAX_VALUE} the thread only ever spins. */
  Idler(long sleepAfterNs) {
    this.sleepAfterNs = sleepAfterNs;
    yieldAfterNs =
        sleepAfterNs == Long.MAX_VALUE ? sleepAfterNs : Math.min(MAX_SPIN_NS, sleepAfterNs / 2);
  }

  void onWork() {
    worked = true;
  }

  /** Passes a moment of quiet. Returns true once it is time to sleep. */
  boolean idle(long nowNs) {
    if (worked) {
      worked = false;
      quietSinceNs = nowNs;
    }
    long quietNs = nowNs - quietSinceNs;
    if (quietNs >= sleepAfterNs) {
      return true;
    }
    if (quietNs >= yieldAfterNs) {
      Thread.yield();
    }
    return false;
  }
}
