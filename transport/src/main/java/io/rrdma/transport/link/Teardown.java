package io.rrdma.transport.link;

import io.rrdma.verbs.report.ErrorLog;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Closes a device's objects in order. One that fails is logged, and stops no other. */
public final class Teardown {
  private static final ErrorLog ERRORS = new ErrorLog(Teardown.class);

  private Teardown() {}

  public static void closeAll(Collection<? extends AutoCloseable> objects) {
    List.copyOf(objects).forEach(Teardown::close);
  }

  /** Returns whether it is closed now. */
  public static boolean close(@Nullable AutoCloseable object) {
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

  public static void report(Exception refusal) {
    ERRORS.report("A device refused to free something, so its memory is not reused", refusal);
  }
}
