package io.rrdma.verbs.driver;

import io.rrdma.verbs.RdmaException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.DirectBuffer;

/**
 * Memory that the message path may reach by its address. A {@code MemorySegment} checks its
 * lifetime, its thread and its bounds at each access, which costs a small message more than all its
 * copies do. Memory from here lives as long as its segment is held, so one check of bounds is all
 * that it needs.
 */
public final class RawMemory {

  private static final DirectLimit LIMIT = new DirectLimit();
  private static final Class<?> AUTOMATIC = Arena.ofAuto().scope().getClass();

  private RawMemory() {}

  /**
   * Allocates zeros that start on a cache line, and that only the collector can free. All direct
   * memory that a loop takes comes from here, since this never waits for room.
   *
   * @throws RdmaException with {@code LIMIT_REACHED} if direct memory is full
   */
  public static synchronized MemorySegment allocate(long bytes) {
    LIMIT.requireRoom(bytes);
    return Arena.ofAuto().allocate(bytes, 64);
  }

  /** Whether memory is as safe as this class's: no arena can close it, and no file can shrink. */
  public static boolean isLasting(MemorySegment memory) {
    return !memory.isMapped() && memory.scope().getClass() == AUTOMATIC;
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
}
