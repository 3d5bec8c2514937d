package io.rrdma.verbs.soft;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.driver.Requirements;
import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A protection domain. */
final class SoftDomain extends SoftResource implements ProtectionDomain {
  final DomainScope scope;
  final @Nullable QueueAllocator allocator;
  private final SoftDevice device;
  private final int shortNumber;

  /** {@code shortNumber} is negative if there is none. */
  SoftDomain(
      SoftDevice device, DomainScope scope, @Nullable QueueAllocator allocator, int shortNumber) {
    super(
        device.scheduler,
        "protection domain",
        "regions, queues, address handles and parent or nested domains");
    this.device = device;
    this.scope = scope;
    this.allocator = allocator;
    this.shortNumber = shortNumber;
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
        scheduler.canReach(memory),
        "A software device reaches memory from its own thread: use Arena.ofShared, not ofConfined");
    Checks.argument(
        writable || (rights & (SoftRegion.REMOTE_WRITE | SoftRegion.REMOTE_ATOMIC)) == 0,
        "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE as well");
    Checks.argument(
        !writable || !memory.isReadOnly(), "A read-only segment cannot have LOCAL_WRITE");
    return create(() -> device.register(scope, memory, rights));
  }

  @Override
  public SoftQueuePair createQueuePair(QueuePairConfig config) {
    Requirements.check(config, device);
    Checks.range("sendDepth", config.sendDepth(), 0, SoftLimits.MAX_DEPTH);
    Checks.range("receiveDepth", config.receiveDepth(), 0, SoftLimits.MAX_DEPTH);
    Checks.range("maxSegments", config.maxSegments(), 0, SoftLimits.MAX_SEGMENTS);
    Checks.range("maxInlineBytes", config.maxInlineBytes(), 0, SoftLimits.MAX_INLINE_BYTES);
    return create(() -> device.addQueuePair(this, config));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSegments) {
    return SoftSharedQueue.create(device, this, depth, maxSegments, null);
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    device.require(Capability.DATAGRAMS);
    return create(() -> new SoftAddressHandle(scheduler, scope, destination));
  }

  @Override
  public ProtectionDomain withAllocator(QueueAllocator allocator) {
    return create(() -> new SoftDomain(device, scope, allocator, shortNumber));
  }

  @Override
  public ProtectionDomain nest() {
    return create(
        () -> new SoftDomain(device, device.newScope(scope.local()), allocator, shortNumber));
  }

  @Override
  public OptionalInt shortNumber() {
    return shortNumber < 0 ? OptionalInt.empty() : OptionalInt.of(shortNumber);
  }
}
