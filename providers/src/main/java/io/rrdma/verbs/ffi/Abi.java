package io.rrdma.verbs.ffi;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Declares what we assume about C headers, in a form that a test can put to a C compiler. */
public final class Abi {
  private static final Map<String, Long> ASSUMPTIONS = new ConcurrentHashMap<>();

  private Abi() {}

  /** Declares the value of a C constant expression, and returns it. */
  public static int constant(String expression, int value) {
    ASSUMPTIONS.put(expression, (long) value);
    return value;
  }

  /** Declares a struct that we allocate. */
  public static Struct struct(String name, int bytes) {
    return new Struct(name, constant("sizeof(struct " + name + ")", bytes));
  }

  /** Declares a struct that only the library allocates, and that may grow. */
  public static Struct opaque(String name) {
    return new Struct(name, 0);
  }

  /** Each C expression declared so far, with its assumed value. */
  public static Map<String, Long> assumptions() {
    return new TreeMap<>(ASSUMPTIONS);
  }
}
