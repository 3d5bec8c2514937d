package io.rrdma.verbs.ibv;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.driver.Requirements;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;

/** An {@code ibv_pd}, which may be a parent domain. */
final class IbvProtectionDomain implements ProtectionDomain {
  final IbvDevice device;
  final Handle handle;
  private OptionalInt shortNumber = OptionalInt.empty();

  IbvProtectionDomain(
      IbvDevice device, List<Handle> parents, Supplier<Result> constructor, Runnable onFreed) {
    this.device = device;
    handle =
        Handle.create(
            "protection domain",
            parents,
            () -> constructor.get().pointer("allocate a protection domain on " + device),
            domain -> {
              Result result = Verbs.call("ibv_dealloc_pd", domain);
              if (result.error() == 0) {
                onFreed.run();
              }
              return result;
            });
  }

  static IbvProtectionDomain allocate(IbvDevice device) {
    return new IbvProtectionDomain(
        device,
        List.of(device.handle),
        () -> Verbs.call("ibv_alloc_pd", device.handle.address()),
        () -> {});
  }

  static IbvProtectionDomain on(IbvDevice device, ProtectionDomain domain) {
    if (domain instanceof IbvProtectionDomain own && own.device.equals(device)) {
      return own;
    }
    throw Arguments.foreign("protection domain", device);
  }

  @Override
  public Device device() {
    return device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Set<MemoryAccess> access) {
    return new IbvMemoryRegion(this, memory, access);
  }

  @Override
  public QueuePair createQueuePair(QueuePairConfig config) {
    Requirements.check(config, device);
    return new IbvQueuePair(this, config);
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSegments) {
    device.require(Capability.SHARED_RECEIVE_QUEUES);
    return new IbvSharedQueue(this, null, depth, maxSegments);
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    device.require(Capability.DATAGRAMS);
    return new IbvAddressHandle(this, destination);
  }

  @Override
  public ProtectionDomain withAllocator(QueueAllocator allocator) {
    device.require(Capability.PARENT_DOMAINS);
    return ParentDomains.create(this, allocator);
  }

  @Override
  public OptionalInt shortNumber() {
    return shortNumber;
  }

  @Override
  public void close() {
    handle.close();
  }

  void setShortNumber(int number) {
    shortNumber = OptionalInt.of(number);
  }
}
