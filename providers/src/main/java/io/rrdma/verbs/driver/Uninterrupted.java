package io.rrdma.verbs.driver;

import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileLockInterruptionException;

/** Uses a file channel on a thread that may be interrupted, which would close the channel. */
public final class Uninterrupted {
  /** Opens its channel itself, and leaves nothing behind if it fails. */
  public interface FileCall<T> {
    T call() throws IOException;
  }

  private Uninterrupted() {}

  /** Repeats a call that an interrupt cuts short. The thread keeps its interrupt flag. */
  public static <T> T call(FileCall<T> call) throws IOException {
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        try {
          return call.call();
        } catch (ClosedByInterruptException | FileLockInterruptionException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
