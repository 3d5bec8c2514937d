package io.rrdma.reactor.client;

/**
 * How long a replica takes to answer, and the choice between two. Open calls alone would give a
 * slow replica its full share whenever few calls are open, so they are weighed by this time where
 * two differ widely. A replica that is passed over is forgiven bit by bit, and so gets a call now
 * and then that shows whether it has recovered.
 */
final class Pace {
  /** Smaller differences are noise, or show in the open calls. */
  private static final double WIDE = 2;

  /** The weight of a new time, and the most that one can multiply the estimate by. */
  private static final double GAIN = 0.25;

  private static final double MOST_GROWTH = 4;
  private static final double FORGIVENESS = 63 / 64.0;

  /** The first answers may have waited for classes to load, so only the quickest counts. */
  private static final int FIRST_ANSWERS = 3;

  private double typicalNs = Double.MAX_VALUE;
  private int answers;

  /** Whether this replica, with so many open calls, is at least as good as the other. */
  boolean beats(int load, Pace other, int otherLoad) {
    Pace slower = typicalNs > other.typicalNs ? this : other;
    double fasterNs = Math.min(typicalNs, other.typicalNs);
    if (!isKnown() || !other.isKnown() || slower.typicalNs <= WIDE * fasterNs) {
      return load <= otherLoad;
    }
    boolean wins = (load + 1) * typicalNs <= (otherLoad + 1) * other.typicalNs;
    if (wins != slower.equals(this)) {
      slower.typicalNs *= FORGIVENESS;
    }
    return wins;
  }

  void onAnswered(long tookNs) {
    if (isKnown()) {
      typicalNs = Math.min(typicalNs + GAIN * (tookNs - typicalNs), MOST_GROWTH * typicalNs);
    } else {
      answers++;
      typicalNs = Math.min(typicalNs, (double) tookNs);
    }
    typicalNs = Math.max(1, typicalNs);
  }

  /** A call that failed or was given up shows only that an answer takes at least this long. */
  void onUnanswered(long tookNs) {
    if (isKnown() && tookNs > typicalNs) {
      onAnswered(tookNs);
    }
  }

  private boolean isKnown() {
    return answers == FIRST_ANSWERS;
  }
}
