package io.rrdma.verbs;

import java.lang.foreign.MemorySegment;
import java.util.Set;

/** Groups the memory regions and queue pairs that may be used together. */
public interface ProtectionDomain extends AutoCloseable {
  Device device();

  /**
   * Registers native memory, which must stay mapped until the region is closed. The region keeps
   * the segment reachable. On an adapter the pages are pinned, and count as locked memory.
   */
  MemoryRegion register(MemorySegment memory, Set<Access> access);

  /** Creates a queue pair in state {@link QueuePair.State#RESET}. */
  QueuePair createQueuePair(QueuePairConfig config);

  @Override
  void close();
}
