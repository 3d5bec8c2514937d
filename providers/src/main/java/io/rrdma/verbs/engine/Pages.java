package io.rrdma.verbs.engine;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.AddressRange;
import io.rrdma.verbs.ffi.PageAdvice;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * Memory for messages that goes back to the system the moment it is freed, and counts against
 * neither the heap nor direct memory. A buffer over it that is kept after that reads zeros. What is
 * never freed goes when it is no longer reachable. Any thread may call.
 */
@SuppressWarnings("restricted")
public final class Pages {
  /** The host's page in bytes. An adapter pins whole ones, once for each registration. */
  public static final int SIZE = UnsafeApi.pageSize();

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
    return RegionMemory.isGuarded()
        ? new Pages(take(bytes), bytes)
        : new Pages(RawMemory.allocate(bytes));
  }

  /**
   * Likewise for memory that is to be registered on a device. For one that pins, it starts on a
   * page, and is on the device's NUMA node and in huge pages as far as the host offers them.
   */
  public static Pages allocate(int bytes, Device near) {
    if (!(near instanceof Pinning adapter)) {
      return allocate(bytes);
    }
    AddressRange range = take(bytes);
    // For all of the range, so that Linux can still join it with its neighbours.
    PageAdvice.prefer(range.address(), range.size(), adapter.numaNode());
    PageAdvice.askForHugePages(range.address(), bytes);
    return new Pages(range, bytes);
  }

  /** What an adapter pins for so many bytes that start on a page. */
  public static long roundUp(long bytes) {
    return Math.ceilDiv(bytes, SIZE) * SIZE;
  }

  private static AddressRange take(int bytes) {
    try {
      return AddressRange.ofUntouchedZeros(bytes);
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
