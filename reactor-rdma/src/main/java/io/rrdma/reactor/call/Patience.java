package io.rrdma.reactor.call;

/**
 * Decides whether a thread that blocks for a reply stays awake, from how that went for earlier
 * calls to the same target. It goes badly if calls are slow, if many wait at once, or if a yield
 * loses the core to a thread that computes. Each miss doubles the number of calls that then sleep
 * at once, and hits lower it slowly.
 *
 * <p>Any thread may call. A race loses an update, which only shifts the next try.
 */
final class Patience {
  /** Long enough for the loop and the peer to wake from sleep, and for a quick handler. */
  private static final long AWAKE_NS = 100_000;

  /** Threads that share a core take long to pass it round, but that costs each of them little. */
  private static final int FEWEST_YIELDS = 4;

  /** A wait this long has given a time slice away, where a sleeper would have been woken. */
  private static final long LATE_NS = 500_000;

  static final int MOST_SKIPPED = 256;

  /** A hit takes this part off the penalty, so it takes dozens to undo a miss. */
  private static final int DECAY = 64;

  /** The penalty counts in such parts of a call, so that one hit cannot undo the first miss. */
  private static final int PARTS = 16;

  private int penalty;
  private int skipsLeft;
  private long missedNs = System.nanoTime();

  /** Whether a thread that has stayed awake so far should go on. */
  static boolean lasts(long waitedNs, int yields) {
    return waitedNs < (yields < FEWEST_YIELDS ? LATE_NS : AWAKE_NS);
  }

  boolean staysAwake() {
    int left = skipsLeft;
    if (left > 0) {
      skipsLeft = left - 1;
    }
    return left == 0;
  }

  /** A thread has stayed awake for so long, until it was answered or gave up. */
  void onStayedAwake(long startNs, long waitedNs, boolean answered) {
    int old = penalty;
    if (answered && waitedNs < LATE_NS) {
      if (old > 0) {
        penalty = old - Math.ceilDiv(old, DECAY);
      }
    } else if (startNs - missedNs >= 0) { // Waits that one pause has spoiled are one miss.
      missedNs = startNs + waitedNs;
      skipsLeft = old / PARTS;
      penalty = Math.min(2 * old + PARTS, MOST_SKIPPED * PARTS);
    }
  }
}
