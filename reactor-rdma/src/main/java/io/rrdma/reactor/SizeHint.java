package io.rrdma.reactor;

/** About how large a route's messages have lately been. Any thread may call: it is only a hint. */
final class SizeHint {
  private static final int UNKNOWN = -1;

  /** Smaller differences are ignored, so that loops seldom write to what they share. */
  private static final int GRAIN_BYTES = 1024;

  private volatile int bytes = UNKNOWN;

  int orElse(int guess) {
    int known = bytes;
    return known == UNKNOWN ? guess : known;
  }

  void note(int size) {
    int before = bytes;
    int after = Math.max(size, before - before / 8) & -GRAIN_BYTES;
    if (after != before) {
      bytes = after;
    }
  }
}
