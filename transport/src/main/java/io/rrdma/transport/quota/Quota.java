package io.rrdma.transport.quota;

import io.rrdma.cm.Address;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A limit, and how much of it is used. A quota has parts, for a host or a peer. A part counts
 * against its whole only up to its own limit, so one that has overshot takes no more from the
 * others. Bytes also count in full against two thirds of the heap, which the whole JVM shares.
 *
 * <p>Any thread may call. Threads that check at the same moment may all be let in.
 */
public final class Quota {
  private static final Quota ALL_HEAP = of(Heap.BYTES / 3 * 2);

  private final long limit;
  private final @Nullable Quota whole;
  private final @Nullable Quota heap;
  private final AtomicLong used = new AtomicLong();
  private final Map<String, WeakReference<Quota>> hosts = new WeakHashMap<>(0);

  /** The key of a host's part, which stays listed for as long as anything refers to the part. */
  private @Nullable String host;

  private Quota(long limit, @Nullable Quota whole, @Nullable Quota heap) {
    this.limit = limit;
    this.whole = whole;
    this.heap = heap;
  }

  /** A quota of anything but the heap. */
  public static Quota of(long limit) {
    return new Quota(limit, null, null);
  }

  public static Quota ofHeap(long limitBytes) {
    return new Quota(limitBytes, null, ALL_HEAP);
  }

  /** What one host may have of a limit: all but a tenth, which leaves room for another. */
  public static long hostShare(long limit) {
    return limit - limit / 10;
  }

  /** A peer's host. All that come over shm have the same. */
  public static String hostOf(Address peer) {
    return peer.scheme().equals("shm") ? "" : peer.host();
  }

  /** The part that the peers of one host share. */
  public synchronized Quota hostPart(Address peer) {
    String name = hostOf(peer);
    WeakReference<Quota> known = hosts.get(name);
    Quota part = known == null ? null : known.get();
    if (part == null) {
      part = new Quota(hostShare(limit), this, heap == null ? null : heap.hostPart(peer));
      part.host = name;
      hosts.remove(name); // Or the map would keep its old key.
      hosts.put(part.host, new WeakReference<>(part));
    }
    return part;
  }

  /** A new part, for one peer. */
  public Quota part(long partLimit) {
    return new Quota(partLimit, this, heap);
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return used.get();
  }

  /** Takes an amount whatever the limit says, or gives one back. */
  public void add(long change) {
    if (change != 0) {
      count(change);
      if (heap != null) {
        heap.count(change);
      }
    }
  }

  /** Whether this or its whole has reached its limit. */
  public boolean isFull() {
    return used.get() >= limit || (whole != null && whole.isFull());
  }

  /** Whether this, its whole or the heap has reached half its limit. */
  public boolean isHalfFull() {
    return used.get() >= limit / 2
        || (whole != null && whole.isHalfFull())
        || (heap != null && heap.isHalfFull());
  }

  /** Whether an amount stays within this and its whole. Any amount fits one that is unused. */
  public boolean fits(long amount) {
    long before = used.get();
    return (before == 0 || amount <= limit - before) && (whole == null || whole.fits(amount));
  }

  /** Like {@link #fits}, with no exception for a quota that is unused. */
  public boolean hasRoomFor(long amount) {
    return amount <= limit - used.get() && (whole == null || whole.hasRoomFor(amount));
  }

  /** Whether bytes stay within what the library may take of the heap, and the heap is not short. */
  public boolean fitsHeap(long bytes) {
    return heap == null || (heap.fits(bytes) && HeapReserve.isHeld());
  }

  private void count(long change) {
    long after = used.addAndGet(change);
    if (whole != null) {
      whole.count(Math.min(after, limit) - Math.min(after - change, limit));
    }
  }
}
