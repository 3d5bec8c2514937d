package io.rrdma.verbs;

import java.lang.foreign.MemorySegment;

/** Registered memory. Work requests name its bytes by address and key. */
public interface MemoryRegion extends AutoCloseable {
  MemorySegment memory();

  /**
   * The address of the first byte, for local and remote use alike. It is the segment's own, unless
   * the region is from {@link ProtectionDomain#expose} or has remote rights in a nested domain.
   */
  default long address() {
    return memory().address();
  }

  int localKey();

  int remoteKey();

  /** Whether the remote key awaits a {@link QueuePair#bind}, as it may in a nested domain. */
  default boolean needsBinding() {
    return false;
  }

  /** Deregisters the memory. Once this returns, neither key reaches it. */
  @Override
  void close();
}
