package io.rrdma.verbs.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A function pointer for the message path. A call allocates nothing, and does not capture {@code
 * errno}. As in {@link Library}, the function ignores arguments that it does not have.
 */
@SuppressWarnings("restricted")
public final class FastCall {
  private static final FunctionDescriptor SHAPE =
      FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final MethodHandle ORDINARY = Linker.nativeLinker().downcallHandle(SHAPE);
  private static final MethodHandle CRITICAL =
      Linker.nativeLinker().downcallHandle(SHAPE, Linker.Option.critical(false));

  private final MemorySegment function;

  public FastCall(long function) {
    this.function = MemorySegment.ofAddress(function);
  }

  /** Calls a function that may enter the kernel, as software devices do to post. */
  public int call(long a, long b, long c) {
    return call(a, b, c, 0, 0);
  }

  public int call(long a, long b, long c, long d, long e) {
    try {
      return (int) ORDINARY.invokeExact(function, a, b, c, d, e);
    } catch (Throwable t) {
      throw rethrow(t);
    }
  }

  /** Calls a function that never blocks or calls back. The collector cannot run meanwhile. */
  public int callCritical(long a, long b, long c) {
    try {
      return (int) CRITICAL.invokeExact(function, a, b, c, 0L, 0L);
    } catch (Throwable t) {
      throw rethrow(t);
    }
  }

  static RuntimeException rethrow(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }
}
