package io.rrdma.transport.memory;

import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.link.Ledger;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Relocation;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A region, shared by a transport's loops. Its memory outlives every registration of it. */
public final class LocalRegion implements Region {
  /** A connection, as a region sees it. */
  public interface Grantee {
    OfferResult grant(Region region, long offset, long length, Access access, long token);
  }

  private static final int CLOSED = -1;
  private static final Set<MemoryAccess> REMOTE_RIGHTS =
      Set.of(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC);

  /** Its transport's open regions. */
  final Set<LocalRegion> siblings;

  private final MemorySegment memory;
  private final Runnable free;

  /** Null if the memory is the application's or a file's, whose place is not ours to choose. */
  private final @Nullable Relocation relocation;

  /** Its operations and grants, or {@link #CLOSED}. */
  private final AtomicInteger uses = new AtomicInteger();

  /** The application, until it closes the region, and each registration. */
  private final AtomicInteger holders = new AtomicInteger(1);

  private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();

  LocalRegion(
      Set<LocalRegion> siblings,
      MemorySegment memory,
      @Nullable Relocation relocation,
      Runnable free) {
    this.relocation = relocation;
    this.siblings = siblings;
    this.memory = memory;
    this.free = free;
  }

  @Override
  public MemorySegment memory() {
    return memory;
  }

  @Override
  public OfferResult grant(
      Connection connection, long offset, long length, Access access, long token) {
    return ((Grantee) connection).grant(this, offset, length, access, token);
  }

  @Override
  public void close() {
    int before = uses.compareAndExchange(0, CLOSED);
    if (before > 0) {
      throw new RdmaException(
          Reason.IN_USE,
          "The region has "
              + before
              + " grants or operations: revoke the grants and await the tokens, then close it");
    }
    if (before == 0) {
      siblings.remove(this);
      registrations.forEach(Registration::releaseOnLoop);
      dropHolder();
    }
  }

  /** Registers a slice, which may block. With remote rights it gets a name of its own. */
  MemoryRegion register(
      Ledger ledger, ProtectionDomain domain, MemorySegment slice, Set<MemoryAccess> rights) {
    if (relocation != null) {
      relocation.toward(domain.device(), slice);
    }
    return Collections.disjoint(rights, REMOTE_RIGHTS)
        ? ledger.register(domain, slice, rights)
        : ledger.expose(domain, slice, rights);
  }

  void requireOpen() {
    if (uses.get() == CLOSED) {
      throw closed();
    }
  }

  void requireWritable() {
    if (memory.isReadOnly()) {
      throw new RdmaException(
          Reason.ACCESS_DENIED, "The region is read-only: use it only as a source of data");
    }
  }

  void acquire() {
    int before;
    do {
      before = uses.get();
      if (before == CLOSED) {
        throw closed();
      }
    } while (!uses.compareAndSet(before, before + 1));
  }

  void release() {
    uses.decrementAndGet();
  }

  void onRegistered(Registration registration) {
    holders.incrementAndGet();
    registrations.add(registration);
  }

  void onDeregistered(Registration registration) {
    registrations.remove(registration);
    dropHolder();
  }

  private void dropHolder() {
    if (holders.decrementAndGet() == 0) {
      free.run();
    }
  }

  private static RdmaException closed() {
    return new RdmaException(Reason.CLOSED, "The region is closed: use another");
  }
}
