package io.rrdma.transport.pool;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Registered memory for a window's worth of buffers. It comes from an automatic arena, because
 * Agrona checks no lifetime: a buffer that is kept too long shows stale bytes and crashes nothing.
 */
public final class Slab implements AutoCloseable {
  public final UnsafeBuffer bytes;
  public final long address;
  public final int key;
  private final MemoryRegion region;

  /** Registers the memory, which may block. */
  public Slab(ProtectionDomain domain, MemorySegment memory) {
    bytes = new FixedBuffer(memory.asByteBuffer());
    region = domain.register(memory, Set.of(MemoryAccess.LOCAL_WRITE));
    address = region.address();
    key = region.localKey();
  }

  public static MemorySegment allocate(int bytes) {
    try {
      return RawMemory.allocate(bytes);
    } catch (OutOfMemoryError e) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "No off-heap memory for "
              + bytes
              + " bytes of buffers: raise -XX:MaxDirectMemorySize, or lower window or bufferBytes",
          e);
    }
  }

  /** Deregisters the memory, which may block. */
  @Override
  public void close() {
    region.close();
  }
}
