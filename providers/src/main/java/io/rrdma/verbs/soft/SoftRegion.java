package io.rrdma.verbs.soft;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.Allocation;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Registered memory. It is reached through its segment, unless it is {@link #lasting}. */
@SuppressWarnings("EnumOrdinal") // Rights are a bit set.
public final class SoftRegion extends SoftResource implements MemoryRegion {
  static final int LOCAL_WRITE = 1 << MemoryAccess.LOCAL_WRITE.ordinal();
  static final int REMOTE_READ = 1 << MemoryAccess.REMOTE_READ.ordinal();
  static final int REMOTE_WRITE = 1 << MemoryAccess.REMOTE_WRITE.ordinal();
  static final int REMOTE_ATOMIC = 1 << MemoryAccess.REMOTE_ATOMIC.ordinal();
  private static final int ALL_RIGHTS = LOCAL_WRITE | REMOTE_READ | REMOTE_WRITE | REMOTE_ATOMIC;

  /** The engine's own allocation that holds the memory, if one does. */
  public final @Nullable Allocation allocation;

  /** Whether the memory may be reached by address for as long as this region is reachable. */
  public final boolean lasting;

  final MemorySegment memory;
  final long address;
  final int rights;
  final int key;
  private final DomainScope scope;

  SoftRegion(
      DeviceScheduler scheduler,
      DomainScope scope,
      MemorySegment memory,
      @Nullable Allocation allocation,
      int rights,
      int key) {
    super(scheduler, "region", "users");
    this.scope = scope;
    this.memory = memory;
    this.rights = rights;
    this.key = key;
    this.allocation = allocation;
    address = memory.address();
    lasting = RawMemory.isLasting(memory);
  }

  static int rights(Set<MemoryAccess> access) {
    return access.stream().mapToInt(right -> 1 << right.ordinal()).sum() & ALL_RIGHTS;
  }

  /**
   * Why a queue pair of {@code user}, or with remote rights its peer, may not reach these bytes.
   */
  @Nullable SoftFault refusal(DomainScope user, long start, long bytes, int wanted) {
    long offset = start - address;
    boolean remote = (wanted & ~LOCAL_WRITE) != 0;
    if (!memory.scope().isAlive()) {
      return SoftFault.BAD_KEY;
    } else if (remote ? scope.remote() != user.remote() : !scope.local().equals(user.local())) {
      return SoftFault.WRONG_DOMAIN;
    } else if ((rights & wanted) != wanted) {
      return SoftFault.NO_RIGHTS;
    }
    return (offset | bytes) >= 0 && offset <= memory.byteSize() - bytes
        ? null
        : SoftFault.OUT_OF_BOUNDS;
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
    return key;
  }

  @Override
  public int remoteKey() {
    return key;
  }
}
