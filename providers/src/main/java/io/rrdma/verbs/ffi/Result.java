package io.rrdma.verbs.ffi;

import io.rrdma.verbs.RdmaException;
import java.util.function.IntFunction;

/**
 * What a C function returned, and {@code errno} just after. This is where the libraries' three ways
 * to fail become one: a null pointer, -1, or the error number itself, with either sign. A failure
 * that left no number is {@link Errno#UNKNOWN}.
 */
public record Result(long value, int errno) {
  /** The result of a function that returns {@code int}. */
  public int intValue() {
    return (int) value;
  }

  /** Of a function that returns 0 on success: the error number, or 0. */
  public int error() {
    return intValue() == -1 ? cause() : Math.abs(intValue());
  }

  /** Throws unless the function returned 0. */
  public void check(String action) {
    check(error -> Errno.failure(action, error));
  }

  public void check(IntFunction<RdmaException> failure) {
    if (intValue() != 0) {
      throw failure.apply(error());
    }
  }

  /** Returns the pointer, or throws if it is null. */
  public long pointer(String action) {
    return pointer(error -> Errno.failure(action, error));
  }

  public long pointer(IntFunction<RdmaException> failure) {
    if (value == 0) {
      throw failure.apply(cause());
    }
    return value;
  }

  private int cause() {
    return errno == 0 ? Errno.UNKNOWN : Math.abs(errno);
  }
}
