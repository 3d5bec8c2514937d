package io.rrdma.verbs.engine;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ffi.PageAdvice;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/**
 * Moves an allocation into huge pages on an adapter's NUMA node, piece by piece as it is first
 * registered there. Nobody knows the device when it is allocated, and so users of the software
 * engines pay nothing. A file stays a file, which shm peers can map. Any thread may call.
 */
public final class Relocation {
  private static final long PIECE_BYTES = Math.max(PageAdvice.HUGE_BYTES, 2 << 20);

  private final MemorySegment memory;
  private final BitSet moved = new BitSet(0);

  /** For the memory of an {@link Allocation}. */
  public Relocation(MemorySegment memory) {
    this.memory = memory;
  }

  /** Readies a slice for a device, which may block. A piece moves once, for its first adapter. */
  public void toward(Device device, MemorySegment slice) {
    if (device instanceof Pinning adapter && RegionMemory.isGuarded()) {
      long offset = slice.address() - memory.address();
      move(
          (int) (offset / PIECE_BYTES),
          (int) Math.ceilDiv(offset + slice.byteSize(), PIECE_BYTES),
          adapter.numaNode());
    }
  }

  private synchronized void move(int first, int end, int node) {
    for (int piece = moved.nextClearBit(first); piece < end; piece = moved.nextClearBit(piece)) {
      long offset = piece * PIECE_BYTES;
      long bytes = Math.min(PIECE_BYTES, memory.byteSize() - offset);
      PageAdvice.move(memory.address() + offset, bytes, node);
      moved.set(piece);
    }
  }
}
