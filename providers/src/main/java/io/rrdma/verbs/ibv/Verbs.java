package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;

/** libibverbs, which is loaded by the first call. */
final class Verbs {
  static final Library LIBRARY =
      new Library("libibverbs.so.1", "libibverbs1 ibverbs-providers", "libibverbs");

  private Verbs() {}

  static Result call(String function, long... arguments) {
    return LIBRARY.call(function, arguments);
  }
}
