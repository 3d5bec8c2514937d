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

  static void open(String what, boolean closed) {
    if (closed) {
      throw new RdmaException(Reason.CLOSED, "The " + what + " is closed");
    }
  }

  static void unused(String what, int users, String kinds) {
    if (users > 0) {
      throw new RdmaException(
          Reason.IN_USE, "The " + what + " is still in use: close its " + kinds + " first");
    }
  }
}
