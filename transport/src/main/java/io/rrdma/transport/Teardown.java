package io.rrdma.transport;

import io.rrdma.verbs.report.ErrorLog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Closes a device's objects in order. One that fails is logged, and stops no other. */
final class Teardown {
  private static final ErrorLog ERRORS = new ErrorLog(Teardown.class);

  private Teardown() {}

  /** Returns whether all of them closed. */
  static boolean closeAll(List<? extends @Nullable AutoCloseable> objects) {
    boolean closed = true;
    for (AutoCloseable object : objects) {
      closed &= close(object);
    }
    return closed;
  }

  static boolean close(@Nullable AutoCloseable object) {
    try {
      if (object != null) {
        object.close();
      }
      return true;
    } catch (Exception e) {
      report(e);
      return false;
    }
  }

  static void report(Exception refusal) {
    ERRORS.report("A device refused to free something, so its memory is not reused", refusal);
  }
}
