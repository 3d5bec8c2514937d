package io.rrdma.verbs;

import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;
import java.util.Set;

/** Groups the memory regions and queue pairs that may be used together. */
public interface ProtectionDomain extends AutoCloseable {
  Device device();

  /**
   * Registers native memory, which must stay mapped until the region is closed. The region keeps
   * the segment reachable. On an adapter the pages are pinned, and count as locked memory.
   */
  MemoryRegion register(MemorySegment memory, Set<MemoryAccess> access);

  /** Creates a queue pair in state {@link QueuePair.State#RESET}. */
  QueuePair createQueuePair(QueuePairConfig config);

  /** Creates a receive queue that {@code RC} and {@code UD} queue pairs can share. */
  default SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSegments) {
    throw new UnsupportedCapabilityException(device().name(), Capability.SHARED_RECEIVE_QUEUES);
  }

  /** Creates a destination for datagrams: a port, or a multicast group. */
  default AddressHandle createAddressHandle(AddressVector destination) {
    throw new UnsupportedCapabilityException(device().name(), Capability.DATAGRAMS);
  }

  /**
   * Creates a parent domain: it protects as this one does, and asks {@code allocator} for the
   * memory of its queues. Close it before this one.
   */
  default ProtectionDomain withAllocator(QueueAllocator allocator) {
    throw new UnsupportedCapabilityException(device().name(), Capability.PARENT_DOMAINS);
  }

  /**
   * Creates a domain that shares this one's regions for local use, and has remote keys of its own.
   * The peers of its queue pairs reach only the regions that are registered in it, and no other
   * peer reaches those. With one queue pair in it, a key is tied to that queue pair. Close it
   * before this one.
   */
  default ProtectionDomain nest() {
    throw new UnsupportedCapabilityException(device().name(), Capability.NESTED_DOMAINS);
  }

  /** The 16-bit number of a domain from {@link Device#allocateShortProtectionDomain}. */
  default OptionalInt shortNumber() {
    return OptionalInt.empty();
  }

  @Override
  void close();
}
