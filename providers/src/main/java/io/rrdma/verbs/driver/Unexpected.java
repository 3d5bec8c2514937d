package io.rrdma.verbs.driver;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** Words what the library's own code or a device has thrown. */
public final class Unexpected {
  private Unexpected() {}

  public static RdmaException typed(Throwable error) {
    return switch (error) {
      case RdmaException known -> known;
      case OutOfMemoryError _ ->
          new RdmaException(
              Reason.LIMIT_REACHED,
              "Memory ran out (" + error.getMessage() + "): give the JVM more, or send less",
              error);
      default ->
          new RdmaException(Reason.DEVICE_FAILED, "A call to the device failed: " + error, error);
    };
  }
}
