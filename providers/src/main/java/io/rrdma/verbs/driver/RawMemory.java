package io.rrdma.verbs.driver;

import io.rrdma.verbs.RdmaException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;

/**
 * Memory that the message path may reach by its address. A {@code MemorySegment} checks its
 * lifetime, its thread and its bounds at each access, which costs a small message more than all its
 * copies do. Memory from here lives as long as its segment is held, so one check of bounds is all
 * that it needs.
 */
public final class RawMemory {
  private static final int BLOCK = 4 * Long.BYTES;

  private static final Set<MemorySegment.Scope> LASTING =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private RawMemory() {}

  /** Allocates zeros that start on a cache line, and that only the collector can free. */
  public static MemorySegment allocate(long bytes) {
    MemorySegment memory = Arena.ofAuto().allocate(bytes, 64);
    LASTING.add(memory.scope());
    return memory;
  }

  /** Whether a segment is part of one from {@link #allocate}. */
  public static boolean isLasting(MemorySegment memory) {
    return LASTING.contains(memory.scope());
  }

  /** Fails with the remedy if the JVM does not let Agrona reach memory. */
  public static void requireFlag() {
    Module agrona = DirectBuffer.class.getModule();
    if (!Object.class.getModule().isExported("jdk.internal.misc", agrona)) {
      throw new RdmaException(
          RdmaException.Reason.ENVIRONMENT,
          "Agrona's buffers need a JVM flag: start Java with"
              + " --add-exports java.base/jdk.internal.misc="
              + (agrona.isNamed() ? agrona.getName() : "ALL-UNNAMED"));
    }
  }

  /**
   * Copies between ranges that the caller has checked and keeps alive, and that do not overlap. A
   * short one is copied in line and from its end, so that a ring's polled line is written last.
   */
  public static void copy(long from, long to, int length) {
    if (length < BLOCK || length > 4 * BLOCK) {
      UnsafeApi.copyMemory(from, to, length);
      return;
    }
    copyBlock(from + length - BLOCK, to + length - BLOCK);
    if (length > 3 * BLOCK) {
      copyBlock(from + 2 * BLOCK, to + 2 * BLOCK);
    }
    if (length > 2 * BLOCK) {
      copyBlock(from + BLOCK, to + BLOCK);
    }
    copyBlock(from, to);
  }

  private static void copyBlock(long from, long to) {
    UnsafeApi.putLong(to + 24, UnsafeApi.getLong(from + 24));
    UnsafeApi.putLong(to + 16, UnsafeApi.getLong(from + 16));
    UnsafeApi.putLong(to + 8, UnsafeApi.getLong(from + 8));
    UnsafeApi.putLong(to, UnsafeApi.getLong(from));
  }
}
