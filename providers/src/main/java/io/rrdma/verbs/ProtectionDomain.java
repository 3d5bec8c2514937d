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

  /**
   * Likewise for memory that a peer is to reach for a while. An adapter may give a closed region's
   * key to the next one, but the key and address of this region do not reach a later one from here.
   * Its {@link MemoryRegion#address} may differ from the segment's, so do not send it inline.
   */
  default MemoryRegion expose(MemorySegment memory, Set<MemoryAccess> access) {
    return register(memory, access);
  }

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
   *
   * <p>A kernel's device does this with memory windows. There a region with remote rights {@link
   * MemoryRegion#needsBinding} to one queue pair, and must be memory that could be pinned for
   * writing. Give no region of this outer domain remote rights, since every peer would reach it.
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
