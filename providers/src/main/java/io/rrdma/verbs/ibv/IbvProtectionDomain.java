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
import io.rrdma.verbs.ibv.IbvMemoryRegion.Use;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;

/**
 * An {@code ibv_pd}, which may be a parent domain. A nested domain is its outer one's {@code
 * ibv_pd}, in which every remote key is a window's.
 */
final class IbvProtectionDomain implements ProtectionDomain {
  final IbvContext context;
  final Handle handle;
  private final boolean nested;
  private OptionalInt shortNumber = OptionalInt.empty();

  IbvProtectionDomain(
      IbvContext context, List<Handle> parents, Supplier<Result> constructor, Runnable onFreed) {
    this.context = context;
    nested = false;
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

  private IbvProtectionDomain(IbvProtectionDomain outer) {
    context = outer.context;
    nested = true;
    shortNumber = outer.shortNumber;
    handle =
        Handle.create(
            "nested domain", List.of(outer.handle), outer.handle::address, _ -> new Result(0, 0));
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
    return nested && !Collections.disjoint(access, IbvMemoryWindow.RIGHTS)
        ? expose(memory, access)
        : IbvMemoryRegion.create(context, handle, memory, access, Use.PLAIN);
  }

  @Override
  public MemoryRegion expose(MemorySegment memory, Set<MemoryAccess> access) {
    Use use = nested ? Use.UNDER_WINDOW : Use.EXPOSED;
    IbvMemoryRegion region = IbvMemoryRegion.create(context, handle, memory, access, use);
    return nested ? new IbvMemoryWindow(context, handle, region, access) : region;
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
    if (nested) {
      throw Arguments.invalid("A nested domain takes no allocator: nest the parent domain instead");
    }
    return ParentDomains.create(this, allocator);
  }

  @Override
  public ProtectionDomain nest() {
    context.require(Capability.NESTED_DOMAINS);
    return new IbvProtectionDomain(this);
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
