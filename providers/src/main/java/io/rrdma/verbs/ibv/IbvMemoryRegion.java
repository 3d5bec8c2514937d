package io.rrdma.verbs.ibv;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Set;

/** An {@code ibv_mr}. */
final class IbvMemoryRegion implements MemoryRegion {
  private static final Struct STRUCT = Abi.opaque("ibv_mr");
  private static final Field LOCAL_KEY = STRUCT.field("lkey", 36, 4);
  private static final Field REMOTE_KEY = STRUCT.field("rkey", 40, 4);
  private static final int RELAXED = Abi.constant("IBV_ACCESS_RELAXED_ORDERING", 1 << 20);
  private static final String GENERAL_CALL = "ibv_reg_mr_iova2";

  private final MemorySegment memory;
  private final Handle handle;
  private final int localKey;
  private final int remoteKey;

  IbvMemoryRegion(
      IbvContext context, Handle domain, MemorySegment memory, Set<MemoryAccess> access) {
    check(memory, access);
    this.memory = memory;
    handle =
        Handle.create(
            "memory region",
            List.of(domain),
            () ->
                register(domain.address(), memory, access)
                    .pointer(errno -> refusal(context, memory, errno)),
            region -> deregister(region, memory));
    localKey = handle.call(LOCAL_KEY::getInt);
    remoteKey = handle.call(REMOTE_KEY::getInt);
  }

  @Override
  public MemorySegment memory() {
    return memory;
  }

  @Override
  public int localKey() {
    return localKey;
  }

  @Override
  public int remoteKey() {
    return remoteKey;
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Only the later call takes hints, and drops those that the kernel does not know. */
  private static Result register(long domain, MemorySegment memory, Set<MemoryAccess> access) {
    long start = memory.address();
    int flags = Codes.accessFlags(access);
    if (access.contains(MemoryAccess.RELAXED_ORDERING) && Verbs.LIBRARY.has(GENERAL_CALL)) {
      return Verbs.call(GENERAL_CALL, domain, start, memory.byteSize(), start, flags | RELAXED);
    }
    return Verbs.call("ibv_reg_mr", domain, start, memory.byteSize(), flags);
  }

  /** The domain holds this destructor, so the memory outlives a region that nobody holds. */
  private static Result deregister(long region, MemorySegment memory) {
    try {
      return Verbs.call("ibv_dereg_mr", region);
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  private static void check(MemorySegment memory, Set<MemoryAccess> access) {
    boolean writable = access.contains(MemoryAccess.LOCAL_WRITE);
    if (!memory.isNative() || !memory.scope().isAlive() || memory.byteSize() == 0) {
      throw Arguments.invalid("Register at least one byte of native memory from an open arena");
    }
    if (!writable
        && (access.contains(MemoryAccess.REMOTE_WRITE)
            || access.contains(MemoryAccess.REMOTE_ATOMIC))) {
      throw Arguments.invalid("REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE as well");
    }
    if (writable && memory.isReadOnly()) {
      throw Arguments.invalid("The memory is read-only: register it without LOCAL_WRITE");
    }
  }

  private static RdmaException refusal(IbvContext context, MemorySegment memory, int errno) {
    String action =
        "register %d KiB on %s".formatted(Math.ceilDiv(memory.byteSize(), 1024), context);
    if (errno == Errno.EFAULT && memory.isMapped()) {
      return Arguments.invalid(
          "Cannot %s: the kernel pins a disk's file for reading only. Map it read-only, or keep it on tmpfs or hugetlbfs"
              .formatted(action));
    }
    return LockedMemory.failure(action, errno);
  }
}
