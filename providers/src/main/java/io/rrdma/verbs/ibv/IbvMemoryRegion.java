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
import java.util.function.Supplier;

/** An {@code ibv_mr}. */
final class IbvMemoryRegion implements MemoryRegion {
  private static final Struct STRUCT = Abi.opaque("ibv_mr");
  private static final Field LOCAL_KEY = STRUCT.field("lkey", 36, 4);
  private static final Field REMOTE_KEY = STRUCT.field("rkey", 40, 4);
  private static final int RELAXED = Abi.constant("IBV_ACCESS_RELAXED_ORDERING", 1 << 20);
  private static final int WINDOWS = Abi.constant("IBV_ACCESS_MW_BIND", 16);

  /** Since rdma-core 28. It takes an address, and drops the hints that the kernel does not know. */
  private static final String GENERAL_CALL = "ibv_reg_mr_iova2";

  /** The vendors of siw and vmw_pvrdma, which take an address and then use the memory's own. */
  private static final Set<Integer> IGNORING_ADDRESSES = Set.of(SiwOffsets.VENDOR, 0x15ad);

  /** What a region is for, beyond its rights. */
  enum Use {
    PLAIN,
    /** It has a name that no earlier region had. */
    EXPOSED,
    /** Likewise, but its remote rights are left to a window. */
    UNDER_WINDOW
  }

  final Handle handle;
  private final MemorySegment memory;
  private final long address;
  private final int localKey;
  private final int remoteKey;

  private IbvMemoryRegion(
      IbvContext context, Handle domain, MemorySegment memory, Set<MemoryAccess> access, Use use) {
    this.memory = memory;
    boolean renamed = use != Use.PLAIN && takesAddresses(context);
    boolean remembered = use == Use.EXPOSED && !renamed;
    address = renamed ? FreshNames.ALL.addressFor(memory) : memory.address();
    int flags = flags(access, use);
    handle =
        Handle.create(
            "memory region",
            List.of(domain),
            () ->
                register(domain.address(), memory, address, flags)
                    .pointer(errno -> refusal(context, memory, use, errno)),
            region -> deregister(region, memory, remembered));
    localKey = handle.call(LOCAL_KEY::getInt);
    remoteKey = handle.call(REMOTE_KEY::getInt);
  }

  static IbvMemoryRegion create(
      IbvContext context, Handle domain, MemorySegment memory, Set<MemoryAccess> access, Use use) {
    check(memory, access);
    Supplier<IbvMemoryRegion> once =
        () -> new IbvMemoryRegion(context, domain, memory, access, use);
    return use == Use.EXPOSED && !takesAddresses(context)
        ? FreshNames.ALL.withUnusedKey(once)
        : once.get();
  }

  @Override
  public MemorySegment memory() {
    return memory;
  }

  @Override
  public long address() {
    return address;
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

  private static boolean takesAddresses(IbvContext context) {
    return Verbs.LIBRARY.has(GENERAL_CALL)
        && !IGNORING_ADDRESSES.contains(context.attributes().vendorId());
  }

  private static int flags(Set<MemoryAccess> access, Use use) {
    int flags = Codes.accessFlags(access);
    if (use == Use.UNDER_WINDOW) {
      flags = (flags & ~Codes.accessFlags(IbvMemoryWindow.RIGHTS)) | WINDOWS;
    }
    return access.contains(MemoryAccess.RELAXED_ORDERING) && Verbs.LIBRARY.has(GENERAL_CALL)
        ? flags | RELAXED
        : flags;
  }

  private static Result register(long domain, MemorySegment memory, long address, int flags) {
    return address == memory.address() && (flags & RELAXED) == 0
        ? Verbs.call("ibv_reg_mr", domain, address, memory.byteSize(), flags)
        : Verbs.call(GENERAL_CALL, domain, memory.address(), memory.byteSize(), address, flags);
  }

  /** The domain holds this destructor, so the memory outlives a region that nobody holds. */
  private static Result deregister(long region, MemorySegment memory, boolean remembered) {
    if (remembered) {
      FreshNames.ALL.onClosing(REMOTE_KEY.getInt(region));
    }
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

  private static RdmaException refusal(
      IbvContext context, MemorySegment memory, Use use, int errno) {
    String action =
        "register %d KiB on %s".formatted(Math.ceilDiv(memory.byteSize(), 1024), context);
    if (errno != Errno.EFAULT || !memory.isMapped()) {
      return LockedMemory.failure(action, errno);
    }
    // The kernel pins what lies under a window for writing, whatever the window's rights.
    String remedy =
        use == Use.UNDER_WINDOW
            ? "A nested domain needs more, and a transport nests with maxConnections above its default. Lower that, or map the file to write and keep it"
            : "Map it read-only, or keep it";
    return Arguments.invalid(
        "Cannot %s: the kernel pins a disk's file for reading only. %s on tmpfs or hugetlbfs"
            .formatted(action, remedy));
  }
}
