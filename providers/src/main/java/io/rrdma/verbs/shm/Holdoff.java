package io.rrdma.verbs.shm;

/**
 * Learns how long to leave a ring alone after a send, while the answers come fast and regularly.
 *
 * <p>A line that is polled crosses between the cores twice for a record: to the writer, and back.
 * One that the writer took in advance, and that is first read when the record is there, crosses
 * once. So the wait is steered until most first looks find the answer.
 */
final class Holdoff {
  /** A step is a multiplication: about a nanosecond, and so far finer than the clock. */
  static final int MAX_STEPS = 600;

  /** How many sends go without a wait after the longest has proved too short. */
  static final int REST = 8192;

  // The wait settles where three looks in five succeed.
  private static final int SHORTER = 2;
  private static final int LONGER = 3;

  private int steps;
  private int resting;

  /** A field, so that the compiler cannot know it. */
  private long zero;

  /** Counts a send, and tells whether the next look is to be held off. */
  boolean onSent() {
    if (resting == 0) {
      return true;
    }
    resting--;
    return false;
  }

  int steps() {
    return steps;
  }

  /**
   * Returns zero once the wait is over. A processor runs ahead of any loop, but not of the address
   * that it loads from, so the look adds this to its address.
   */
  long await() {
    long late = zero;
    for (int i = 0; i < steps; i++) {
      late *= late;
    }
    return late;
  }

  void onLook(boolean found) {
    steps = Math.max(0, steps + (found ? -SHORTER : LONGER));
    if (steps > MAX_STEPS) {
      steps = 0;
      resting = REST;
    }
  }
}
