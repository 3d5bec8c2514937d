package io.rrdma.verbs.soft;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import java.lang.foreign.MemorySegment;
import java.util.Set;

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
  private final DomainScope scope;
  private final MemorySegment.Scope lifetime;
  private final long length;
  private final int key;
  private final Runnable revoke;

  SoftRegion(
      DeviceScheduler scheduler,
      DomainScope scope,
      MemorySegment memory,
      int rights,
      int key,
      Runnable revoke) {
    super(scheduler, "region", "users");
    this.scope = scope;
    this.memory = memory;
    this.rights = rights;
    this.key = key;
    this.revoke = revoke;
    lifetime = memory.scope();
    address = memory.address();
    length = memory.byteSize();
  }

  static int rights(Set<MemoryAccess> access) {
    return access.stream().mapToInt(right -> 1 << right.ordinal()).sum();
  }

  /** Whether a queue pair of {@code user} may use it: itself, or with remote rights its peer. */
  boolean belongsTo(DomainScope user, int wanted) {
    return (wanted & ~LOCAL_WRITE) == 0
        ? scope.local().equals(user.local())
        : scope.remote() == user.remote();
  }

  boolean covers(long start, long bytes) {
    long offset = start - address;
    return (offset | bytes) >= 0 && offset <= length - bytes;
  }

  boolean isMapped() {
    return lifetime.isAlive();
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

  @Override
  void free() {
    revoke.run();
  }
}
