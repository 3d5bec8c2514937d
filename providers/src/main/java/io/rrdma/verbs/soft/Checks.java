package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** The refusals that many calls share. */
final class Checks {
  private Checks() {}

  static void argument(boolean valid, String problem) {
    if (!valid) {
      throw new RdmaException(Reason.INVALID_ARGUMENT, problem);
    }
  }

  static void range(String name, long value, long least, long most) {
    if (value < least || value > most) {
      throw new RdmaException(
          Reason.INVALID_ARGUMENT,
          name + " is " + value + ": this device allows " + least + " to " + most);
    }
  }
}
