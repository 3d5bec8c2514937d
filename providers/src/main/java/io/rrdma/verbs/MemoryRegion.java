package io.rrdma.verbs;

import java.lang.foreign.MemorySegment;

/** Registered memory. Work requests name its bytes by virtual address and key. */
public interface MemoryRegion extends AutoCloseable {
  MemorySegment memory();

  /** The address of the first byte, for local and remote use alike. */
  default long address() {
    return memory().address();
  }

  int localKey();

  int remoteKey();

  /** Deregisters the memory. Once this returns, neither key reaches it. */
  @Override
  void close();
}
