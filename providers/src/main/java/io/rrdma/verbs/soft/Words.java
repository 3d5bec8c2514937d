package io.rrdma.verbs.soft;

/** Two numbers in one word of a queue's memory. */
final class Words {
  private Words() {}

  static long pair(int high, int low) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }

  static int high(long word) {
    return (int) (word >>> 32);
  }
}
