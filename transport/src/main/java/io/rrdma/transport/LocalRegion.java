package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A region, shared by a transport's loops. Its memory outlives every registration of it. */
final class LocalRegion implements Region {
  private static final int CLOSED = -1;

  final Regions regions;
  private final MemorySegment memory;
  private final Runnable free;

  /** Its operations and grants, or {@link #CLOSED}. */
  private final AtomicInteger uses = new AtomicInteger();

  /** The application, until it closes the region, and each registration. */
  private final AtomicInteger holders = new AtomicInteger(1);

  private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();

  LocalRegion(Regions regions, MemorySegment memory, Runnable free) {
    this.regions = regions;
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
    LoopConnection peer = (LoopConnection) connection;
    peer.requireLoop();
    peer.worker.regions.own(this);
    OperationChecks.range("region", offset, length, memory.byteSize());
    if (length == 0) {
      throw new IllegalArgumentException("A grant needs at least one byte");
    }
    if (Objects.requireNonNull(access, "access") != Access.READ) {
      requireWritable();
    }
    if (peer.phase != Phase.OPEN) {
      return peer.refuse();
    }
    peer.grants.grant(this, memory.asSlice(offset, length), access, token);
    return OfferResult.ACCEPTED;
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
      regions.onClosed(this);
      registrations.forEach(Registration::releaseOnLoop);
      dropHolder();
    }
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
