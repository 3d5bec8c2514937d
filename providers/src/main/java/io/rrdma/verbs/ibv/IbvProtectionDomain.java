package io.rrdma.verbs.ibv;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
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
  final IbvContext context;
  final Handle handle;
  private OptionalInt shortNumber = OptionalInt.empty();

  IbvProtectionDomain(
      IbvContext context, List<Handle> parents, Supplier<Result> constructor, Runnable onFreed) {
    this.context = context;
    handle =
        Handle.create(
            "protection domain",
            parents,
            () -> constructor.get().pointer("allocate a protection domain on " + context),
            domain -> {
              Result result = Verbs.call("ibv_dealloc_pd", domain);
              if (result.error() == 0) {
                onFreed.run();
              }
              return result;
            });
  }

  static IbvProtectionDomain allocate(IbvContext context) {
    return new IbvProtectionDomain(
        context,
        List.of(context.handle),
        () -> Verbs.call("ibv_alloc_pd", context.address()),
        () -> {});
  }

  static IbvProtectionDomain on(IbvContext context, ProtectionDomain domain) {
    if (domain instanceof IbvProtectionDomain own && own.context.equals(context)) {
      return own;
    }
    throw context.foreign("protection domain");
  }

  @Override
  public Device device() {
    return context.device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Set<MemoryAccess> access) {
    return new IbvMemoryRegion(context, handle, memory, access);
  }

  @Override
  public IbvQueuePair createQueuePair(QueuePairConfig config) {
    Requirements.check(config, device());
    return new IbvQueuePair(context, handle, config);
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSegments) {
    context.require(Capability.SHARED_RECEIVE_QUEUES);
    return new IbvSharedQueue(context, handle, null, depth, maxSegments);
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    context.require(Capability.DATAGRAMS);
    return new IbvAddressHandle(context, handle, destination);
  }

  @Override
  public ProtectionDomain withAllocator(QueueAllocator allocator) {
    context.require(Capability.PARENT_DOMAINS);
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
