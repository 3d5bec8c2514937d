package io.rrdma.verbs.soft;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Registered memory. It is only ever reached through its segment. */
@SuppressWarnings("EnumOrdinal") // Rights are a bit set.
final class SoftRegion extends SoftResource implements MemoryRegion {
  static final int LOCAL_WRITE = 1 << MemoryAccess.LOCAL_WRITE.ordinal();
  static final int REMOTE_READ = 1 << MemoryAccess.REMOTE_READ.ordinal();
  static final int REMOTE_WRITE = 1 << MemoryAccess.REMOTE_WRITE.ordinal();
  static final int REMOTE_ATOMIC = 1 << MemoryAccess.REMOTE_ATOMIC.ordinal();

  final MemorySegment memory;
  final long address;
  final int rights;
  final int key;
  private final DomainScope scope;

  SoftRegion(
      DeviceScheduler scheduler, DomainScope scope, MemorySegment memory, int rights, int key) {
    super(scheduler, "region", "users");
    this.scope = scope;
    this.memory = memory;
    this.rights = rights;
    this.key = key;
    address = memory.address();
  }

  static int rights(Set<MemoryAccess> access) {
    return access.stream().mapToInt(right -> 1 << right.ordinal()).sum();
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
