package io.rrdma.reactor;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.blockhound.BlockHound;

/** BlockHound, made to keep what it finds: a loop would only log what it threw. */
final class BlockingWatch {
  /** Set by the build, along with the JVM flags that BlockHound needs. */
  static final boolean ENABLED = Boolean.getBoolean("rrdma.test.blockhound");

  static final Queue<AssertionError> FOUND = new ConcurrentLinkedQueue<>();

  private BlockingWatch() {}

  static void install() {
    if (ENABLED) {
      BlockHound.install(
          builder ->
              builder.blockingMethodCallback(
                  method -> note(new AssertionError("A loop called " + method))));
    }
  }

  /** The TCK's own subscribers put each signal into a queue with a lock, which is not ours. */
  private static void note(AssertionError found) {
    for (StackTraceElement frame : found.getStackTrace()) {
      String type = frame.getClassName();
      if (type.startsWith("org.reactivestreams.tck.")) {
        return;
      } else if (type.startsWith("io.rrdma.") && !type.startsWith(BlockingWatch.class.getName())) {
        break;
      }
    }
    FOUND.add(found);
  }

  static void assertNone() {
    AssertionError first = FOUND.poll();
    FOUND.clear();
    if (first != null) {
      throw first;
    }
  }
}
