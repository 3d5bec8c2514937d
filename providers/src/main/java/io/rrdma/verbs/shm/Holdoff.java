package io.rrdma.verbs.shm;

/**
 * Learns how long to leave a ring alone after a send, while the answers come fast and regularly.
 *
 * <p>A line that is polled crosses between the cores twice for a record: to the writer, and back.
 * One that the writer took in advance, and that is first read when the record is there, crosses
 * once. So the wait is steered until most first looks find the answer.
 */
final class Holdoff {
  static final int MAX_NS = 500;

  /** How many sends go without a wait after the longest has proved too short. */
  static final int REST = 8192;

  // The wait settles where three looks in five succeed.
  private static final int SHORTER_NS = 2;
  private static final int LONGER_NS = 3;

  private int waitNs;
  private int resting;

  /** Counts a send, and tells whether the next look is to be held off. */
  boolean onSent() {
    if (resting == 0) {
      return true;
    }
    resting--;
    return false;
  }

  int waitNs() {
    return waitNs;
  }

  /** The clock also keeps the processor from making the look early. */
  void await() {
    if (waitNs > 0) {
      for (long startNs = System.nanoTime(); System.nanoTime() - startNs < waitNs; ) {}
    }
  }

  void onLook(boolean found) {
    waitNs = Math.max(0, waitNs + (found ? -SHORTER_NS : LONGER_NS));
    if (waitNs > MAX_NS) {
      waitNs = 0;
      resting = REST;
    }
  }
}
