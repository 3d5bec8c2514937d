package io.rrdma.verbs.ibv;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** Checks what a narrow C field would cut short, or a provider would trust. */
final class Arguments {
  private Arguments() {}

  static int inRange(String what, int value, int min, int max) {
    if (value < min || value > max) {
      throw invalid("The %s must be from %d to %d, not %d".formatted(what, min, max, value));
    }
    return value;
  }

  static RdmaException invalid(String message) {
    return new RdmaException(Reason.INVALID_ARGUMENT, message);
  }
}
