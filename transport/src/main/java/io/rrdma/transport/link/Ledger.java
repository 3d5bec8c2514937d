package io.rrdma.transport.link;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What one loop has asked of its devices. The loop's thread adds to the plain fields, and others
 * read what they get.
 */
public final class Ledger {
  public long sends;
  public long posts;
  public long sendCompletions;
  public long receiveCompletions;

  public final AtomicLong registrations = new AtomicLong();

  /** Of slabs alone. */
  public final AtomicLong registeredBytes = new AtomicLong();

  public Ledger() {}

  /** Registers memory, which may block. Any thread may call. */
  public MemoryRegion register(
      ProtectionDomain domain, MemorySegment memory, Set<MemoryAccess> rights) {
    registrations.incrementAndGet();
    return domain.register(memory, rights);
  }

  /** Likewise for memory that a peer is to reach until it is closed, and never after. */
  public MemoryRegion expose(
      ProtectionDomain domain, MemorySegment memory, Set<MemoryAccess> rights) {
    registrations.incrementAndGet();
    return domain.expose(memory, rights);
  }
}
