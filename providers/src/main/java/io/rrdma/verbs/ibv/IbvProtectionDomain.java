package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Access;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ffi.Handle;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;

/** An {@code ibv_pd}. */
final class IbvProtectionDomain implements ProtectionDomain {
  final IbvDevice device;
  final Handle handle;

  IbvProtectionDomain(IbvDevice device) {
    this.device = device;
    handle =
        Handle.create(
            "protection domain",
            List.of(device.handle),
            () ->
                Verbs.call("ibv_alloc_pd", device.handle.address())
                    .pointer("allocate a protection domain on " + device),
            domain -> Verbs.call("ibv_dealloc_pd", domain));
  }

  @Override
  public Device device() {
    return device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Set<Access> access) {
    return new IbvMemoryRegion(this, memory, access);
  }

  @Override
  public QueuePair createQueuePair(QueuePairConfig config) {
    return new IbvQueuePair(this, config);
  }

  @Override
  public void close() {
    handle.close();
  }
}
