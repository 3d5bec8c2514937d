package io.rrdma.lab;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.TreeMap;

/** What the stand-in adapter has seen. {@code lab/adapters/facts.h} lists the names. */
@SuppressWarnings("restricted")
final class StandIn {
  /** Empty on a real device. */
  static final String PROFILE = System.getenv().getOrDefault("RRDMA_ADAPTER", "");

  private StandIn() {}

  static long fact(String name) {
    return (long) call("adapter_fact", FunctionDescriptor.of(JAVA_LONG, ADDRESS), text(name));
  }

  static void set(String name, long value) {
    call("adapter_set", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG), text(name), value);
  }

  /** The blocking calls that loop threads made since {@code loop_calls} was set to 0. */
  static String loopCalls() {
    var names = (MemorySegment) call("adapter_loop_calls", FunctionDescriptor.of(ADDRESS));
    return names.reinterpret(Integer.MAX_VALUE).getString(0);
  }

  /** How many objects of each kind are open, and the memory that they lock. */
  static Map<String, Long> held() {
    Map<String, Long> counts = new TreeMap<>();
    for (String kind :
        "contexts channels pds mrs mws cqs qps srqs ahs ids locked_bytes".split(" ", -1)) {
      counts.put(kind, fact(kind));
    }
    return counts;
  }

  private static MemorySegment text(String name) {
    return Arena.ofAuto().allocateFrom(name);
  }

  private static Object call(String function, FunctionDescriptor type, Object... arguments) {
    SymbolLookup library = SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global());
    try {
      return Linker.nativeLinker()
          .downcallHandle(library.findOrThrow(function), type)
          .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
