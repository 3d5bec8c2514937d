package io.rrdma.transport.device;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.function.IntFunction;

/** A device may refuse what its stated limits allow, and has limits that it does not state. */
final class Refusals {
  private Refusals() {}

  /** Whether asking for less may succeed. */
  static boolean isOne(RdmaException error) {
    return error.reason() == Reason.INVALID_ARGUMENT || error.reason() == Reason.LIMIT_REACHED;
  }

  /** Makes something of the wanted size, or of a half of that and so on, down to the least. */
  static <T> T halving(int wanted, int least, IntFunction<T> maker) {
    for (int size = wanted; ; size = Math.max(least, size / 2)) {
      try {
        return maker.apply(size);
      } catch (RdmaException e) {
        if (!isOne(e) || size <= least) {
          throw e;
        }
      }
    }
  }
}
