package io.rrdma.verbs.soft;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.driver.Requirements;
import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A protection domain. */
final class SoftDomain implements ProtectionDomain {
  private static final Thread STRANGER = Thread.ofVirtual().unstarted(() -> {});

  /** Equal for the regions and queue pairs that may be used together. */
  final int scope;

  /** Equal for a region and the queue pairs whose peers may reach it. */
  final int remoteScope;

  int users;
  final @Nullable QueueAllocator allocator;
  private final @Nullable SoftDomain base;
  private final int shortNumber;
  private final SoftDevice device;
  private boolean closed;

  /** {@code shortNumber} is negative if there is none. */
  SoftDomain(SoftDevice device, int scope, int shortNumber) {
    this.device = device;
    this.scope = scope;
    remoteScope = scope;
    this.shortNumber = shortNumber;
    base = null;
    allocator = null;
  }

  private SoftDomain(SoftDomain base, @Nullable QueueAllocator allocator, int remoteScope) {
    this.base = base;
    this.remoteScope = remoteScope;
    this.allocator = allocator;
    device = base.device;
    scope = base.scope;
    shortNumber = base.shortNumber;
  }

  @Override
  public SoftDevice device() {
    return device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Set<MemoryAccess> access) {
    int rights = SoftRegion.rights(access);
    boolean writable = access.contains(MemoryAccess.LOCAL_WRITE);
    Checks.argument(memory.isNative(), "Heap memory cannot be registered: allocate from an Arena");
    Checks.argument(memory.byteSize() > 0, "An empty segment cannot be registered");
    Checks.argument(memory.scope().isAlive(), "The segment's arena is closed");
    Checks.argument(
        canReach(memory),
        "A software device reaches memory from its own thread: use Arena.ofShared, not ofConfined");
    Checks.argument(
        writable || (rights & (SoftRegion.REMOTE_WRITE | SoftRegion.REMOTE_ATOMIC)) == 0,
        "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE as well");
    Checks.argument(
        !writable || !memory.isReadOnly(), "A read-only segment cannot have LOCAL_WRITE");
    return device.lockedGet(
        () -> {
          checkOpen();
          int key = device.regions.table.freeNumber();
          SoftRegion region = new SoftRegion(this, memory, rights, key);
          device.regions.table.put(key, region);
          if (access.contains(MemoryAccess.REMOTE_READ)) {
            device.fabric.onReadable(key, remoteScope, memory);
          }
          users++;
          return region;
        });
  }

  @Override
  public SoftQueuePair createQueuePair(QueuePairConfig config) {
    Requirements.check(config, device);
    return device.lockedGet(
        () -> {
          checkOpen();
          if (device.queuePairs.size() == SoftDevice.MAX_QUEUE_PAIRS) {
            throw new RdmaException(
                Reason.LIMIT_REACHED, "The device has its most queue pairs: close some");
          }
          Checks.range("sendDepth", config.sendDepth(), 0, SoftDevice.MAX_DEPTH);
          Checks.range("receiveDepth", config.receiveDepth(), 0, SoftDevice.MAX_DEPTH);
          Checks.range("maxSegments", config.maxSegments(), 0, SoftDevice.MAX_SEGMENTS);
          Checks.range("maxInlineBytes", config.maxInlineBytes(), 0, SoftDevice.MAX_INLINE_BYTES);
          SoftQueuePair created = new SoftQueuePair(this, config, device.queuePairs.freeNumber());
          device.queuePairs.put(created.number(), created);
          users++;
          return created;
        });
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSegments) {
    device.require(Capability.SHARED_RECEIVE_QUEUES);
    return device.lockedGet(() -> new SoftSharedQueue(this, depth, maxSegments, null));
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    device.require(Capability.DATAGRAMS);
    return device.lockedGet(() -> new SoftAddressHandle(this, destination));
  }

  @Override
  public ProtectionDomain withAllocator(QueueAllocator allocator) {
    device.require(Capability.PARENT_DOMAINS);
    return device.lockedGet(() -> derive(allocator, remoteScope));
  }

  @Override
  public ProtectionDomain nest() {
    return device.lockedGet(() -> derive(allocator, device.nextScope()));
  }

  @Override
  public OptionalInt shortNumber() {
    return shortNumber < 0 ? OptionalInt.empty() : OptionalInt.of(shortNumber);
  }

  @Override
  public void close() {
    device.locked(
        () -> {
          if (!closed && !device.isClosed()) {
            Checks.unused(
                "protection domain",
                users,
                "regions, queues, address handles and parent or nested domains");
            closed = true;
            if (base != null) {
              base.users--;
            } else {
              device.onDomainClosed(shortNumber);
            }
          }
        });
  }

  private SoftDomain derive(@Nullable QueueAllocator allocator, int remoteScope) {
    checkOpen();
    users++;
    return new SoftDomain(this, allocator, remoteScope);
  }

  /** Whether every thread that moves the device's traffic may touch the memory. */
  boolean canReach(MemorySegment memory) {
    return device.isForOneThread() || memory.isAccessibleBy(STRANGER);
  }

  void checkOpen() {
    Checks.open("protection domain", closed || device.isClosed());
  }
}
