package io.rrdma.transport.poll;

/**
 * Decides how a polling thread spends a quiet spell: it spins, then yields, then sleeps.
 *
 * <p>A yield is cheap on a free core, and hands a shared one to the peer. Beside a thread that
 * computes, it gives away a whole time slice, whereas a sleeper is woken at once. So when yields
 * are slow the thread goes from spinning straight to sleep for a while.
 */
final class Idler {
  private static final long MAX_SPIN_NS = 10_000;
  private static final long SLOW_YIELD_NS = 500_000;

  /** How many times its own length a slow yield bans the next, which bounds the time lost. */
  private static final long BAN_FACTOR = 16;

  private static final long MAX_BAN_NS = 200_000_000;

  /**
   * A slow yield after so many fast ones is a pause of the JVM or the machine, and bans nothing.
   */
  private static final int FAST_YIELDS_OF_A_FREE_CORE = 256;

  private final long sleepAfterNs;
  private final long yieldAfterNs;
  private long quietSinceNs;
  private long yieldsBannedUntilNs = System.nanoTime();
  private boolean worked = true;
  private boolean handedOver;
  private long spinNs;
  private long fastYields;

  /** With {@code Long.MAX_VALUE} the thread only ever spins. */
  Idler(long sleepAfterNs) {
    this.sleepAfterNs = sleepAfterNs;
    yieldAfterNs =
        sleepAfterNs == Long.MAX_VALUE ? sleepAfterNs : Math.min(MAX_SPIN_NS, sleepAfterNs / 2);
  }

  void onWork() {
    worked = true;
  }

  /** Leaves the spin out of the next quiet spell, unless the thread only ever spins. */
  void onHandOver() {
    handedOver = sleepAfterNs != Long.MAX_VALUE;
  }

  /** Puts the spin back: a task may send, and its answer can then share the one hand-over. */
  void onTasks() {
    handedOver = false;
  }

  /** Passes a moment of quiet. Returns true once it is time to sleep. */
  boolean idle(long nowNs) {
    if (worked) {
      worked = false;
      quietSinceNs = nowNs;
      spinNs = handedOver ? 0 : yieldAfterNs;
      handedOver = false;
    }
    long quietNs = nowNs - quietSinceNs;
    if (quietNs < spinNs) {
      return false;
    }
    if (quietNs >= sleepAfterNs || nowNs - yieldsBannedUntilNs < 0) {
      return true;
    }
    Thread.yield();
    onYielded(nowNs, System.nanoTime() - nowNs);
    return false;
  }

  void onYielded(long startNs, long tookNs) {
    if (tookNs <= SLOW_YIELD_NS) {
      fastYields++;
      return;
    }
    if (fastYields < FAST_YIELDS_OF_A_FREE_CORE) {
      yieldsBannedUntilNs = startNs + Math.min(MAX_BAN_NS, BAN_FACTOR * tookNs);
    }
    fastYields = 0;
  }
}
