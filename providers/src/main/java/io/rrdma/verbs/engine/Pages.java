package io.rrdma.verbs.engine;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.AddressRange;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Memory for messages that goes back to the system the moment it is freed, and counts against
 * neither the heap nor direct memory. A buffer over it that is kept after that reads zeros. What is
 * never freed goes when it is no longer reachable. Any thread may call.
 */
@SuppressWarnings("restricted")
public final class Pages {
  private final MemorySegment memory;
  private final AtomicReference<@Nullable AddressRange> range;

  private Pages(AddressRange taken, long bytes) {
    AtomicReference<@Nullable AddressRange> held = new AtomicReference<>(taken);
    range = held;
    memory =
        MemorySegment.ofAddress(taken.address())
            .reinterpret(bytes, Arena.ofAuto(), _ -> giveBack(held, null));
  }

  private Pages(MemorySegment collected) {
    memory = collected;
    range = new AtomicReference<>();
  }

  /**
   * Takes private zeros, which use memory only as far as they are written. A JVM that may not call
   * the system gets direct memory, which the collector frees.
   *
   * @throws RdmaException with {@code LIMIT_REACHED} if there are none
   */
  public static Pages allocate(int bytes) {
    if (!RegionMemory.isGuarded()) {
      return new Pages(RawMemory.allocate(bytes));
    }
    try {
      return new Pages(AddressRange.ofUntouchedZeros(bytes), bytes);
    } catch (IOException e) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The system has no room for %d more bytes (%s): give the process more memory"
              .formatted(bytes, e.getMessage()),
          e);
    }
  }

  /** Takes the pages of a shared mapping, which may then be unmapped. */
  public static Pages sharing(MemorySegment mapping) throws IOException {
    return new Pages(AddressRange.sharing(mapping), mapping.byteSize());
  }

  public MemorySegment memory() {
    return memory;
  }

  /** A second call does nothing. */
  public void free() {
    giveBack(range, memory.scope()); // Every slice and ByteBuffer holds the scope.
  }

  private static void giveBack(
      AtomicReference<@Nullable AddressRange> range, @Nullable Object user) {
    AddressRange held = range.getAndSet(null);
    if (held != null) {
      held.giveBack(user);
    }
  }
}
