package io.rrdma.transport.link;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.driver.SpareMemory;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.Pinning;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Makes the slabs of one device, and says how much more of them the limit on locked memory allows.
 * That limit is the process's, so all transports count together. Any thread may call.
 */
public final class Slabs {
  /** Above so much locked memory, quiet connections give theirs back. */
  private static final long CROWDED_BYTES = 16 << 20;

  /** What is locked in slabs, apart from those of grown windows, which have their own share. */
  private static final AtomicLong LOCKED = new AtomicLong();

  private final Device device;
  private final Ledger ledger;
  private final SpareMemory spares;
  private final long lockableBytes;

  public Slabs(Device device, Ledger ledger, SpareMemory spares) {
    this.device = device;
    this.ledger = ledger;
    this.spares = spares;
    lockableBytes = device instanceof Pinning pinning ? pinning.lockableBytes() : Long.MAX_VALUE;
  }

  /** Whether registered memory is locked. */
  public boolean locks() {
    return device instanceof Pinning;
  }

  /** Takes memory that is not yet registered. */
  public Slab allocate(int bytes) {
    if (locks()) {
      return ofPages(bytes, true);
    }
    MemorySegment memory = spares.take(bytes);
    return new Slab(memory, ledger, sign -> count(sign, bytes, false), () -> spares.give(memory));
  }

  /** Likewise, for a window that grows. The memory goes back to the system when it is recycled. */
  public Slab allocateWide(int bytes) {
    return ofPages(bytes, false);
  }

  /** Whether so much more may be taken for speed alone, which has a quarter of the limit. */
  public boolean hasSpare(long bytes) {
    return staysWithin(2, bytes);
  }

  /** Likewise for shared receives, which serve all connections and so get an eighth more. */
  public boolean hasSpareToShare(long bytes) {
    return staysWithin(3, bytes);
  }

  /** Whether a connection should lock nothing while it is quiet. */
  public boolean areCrowded() {
    return locks() && (LOCKED.get() > CROWDED_BYTES || !hasSpare(0));
  }

  private boolean staysWithin(int eighths, long bytes) {
    return LOCKED.get() + bytes <= lockableBytes / 8 * eighths;
  }

  private Slab ofPages(int bytes, boolean locked) {
    Pages pages = Pages.allocate(bytes, device);
    return new Slab(pages.memory(), ledger, sign -> count(sign, bytes, locked), pages::free);
  }

  private void count(int sign, long bytes, boolean locked) {
    long change = sign * Pages.roundUp(bytes);
    ledger.registeredBytes.addAndGet(change);
    if (locked) {
      LOCKED.addAndGet(change);
    }
  }
}
