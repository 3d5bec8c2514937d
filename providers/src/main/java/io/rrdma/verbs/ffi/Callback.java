package io.rrdma.verbs.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rrdma.verbs.report.ErrorLog;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** A function that C can call, with up to five arguments of 64 bits. It ignores the spare ones. */
public interface Callback {
  long call(long a, long b, long c, long d, long e);

  /**
   * Makes a function pointer that lasts as long as the JVM. An exception, which would end the JVM
   * if it reached C, is logged and turned into a result of 0.
   */
  @SuppressWarnings("restricted")
  static long pointerTo(Callback callback) {
    ErrorLog errors = new ErrorLog(Callback.class);
    Callback guarded =
        (a, b, c, d, e) -> {
          try {
            return callback.call(a, b, c, d, e);
          } catch (Throwable thrown) {
            errors.report("A callback from an RDMA library failed", thrown);
            return 0;
          }
        };
    FunctionDescriptor shape =
        FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    try {
      MethodHandle target =
          MethodHandles.lookup().findVirtual(Callback.class, "call", shape.toMethodType());
      return Linker.nativeLinker()
          .upcallStub(target.bindTo(guarded), shape, Arena.global())
          .address();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Callback.call is missing", e);
    }
  }
}
