package io.rrdma.bench.subject;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;

/** How Linux schedules the calling thread, and those that it starts from now on. */
public final class ThisThread {
  private static final int PR_SET_TIMERSLACK = 29;
  private static final int PRIO_PROCESS = 0;
  private static final int LOWEST_PRIORITY = 19;

  private ThisThread() {}

  /** Ends its sleeps when they are due, and not up to 50 µs later. */
  static void wakeOnTime() {
    call("prctl", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG), PR_SET_TIMERSLACK, 1L);
  }

  /** Leaves the core to the JVM's own threads, and so to its compilers, whenever they want it. */
  public static void yieldToCompilers() {
    FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
    call("setpriority", type, PRIO_PROCESS, 0, LOWEST_PRIORITY);
  }

  @SuppressWarnings("restricted")
  private static void call(String name, FunctionDescriptor type, Object... arguments) {
    Linker linker = Linker.nativeLinker();
    Object result;
    try {
      result =
          linker
              .downcallHandle(linker.defaultLookup().findOrThrow(name), type)
              .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot call " + name, e);
    }
    if (!result.equals(0)) {
      throw new IllegalStateException("The kernel refused " + name);
    }
  }
}
