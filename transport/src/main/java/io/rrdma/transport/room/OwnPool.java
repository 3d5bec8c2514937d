package io.rrdma.transport.room;

import io.rrdma.transport.link.FixedBuffer;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.SharedFiles;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.BitUtil;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The sender's end of a pool. It hands slots out in a ring, and takes them back by their receipts.
 */
public final class OwnPool {
  public static final int NO_SLOT = -1;

  /** A pool starts this small, so that a large message now and then costs little. */
  private static final int LEAST_BYTES = 256 << 10;

  /**
   * How far a sender may be ahead of its reader. That far behind, the reader finds a message in the
   * cache that the cores share, and is several times faster than in the sender's own. Further, and
   * small messages would wait long.
   */
  private static final int AHEAD_BYTES = (4 << 20) + (64 << 10);

  /**
   * A slower reader is sent less ahead: what it reads in this time, and at least the least pool.
   */
  private static final long AHEAD_NS = 300_000;

  /** How large kept messages can make a pool. */
  private static final int MOST_FOR_KEPT = 256 << 20;

  /** More would not stay in the core's cache beside the message. */
  private static final int MOST_TAKEN_AHEAD = 257 << 10;

  private static final int MOST_SLOTS = 1024;

  public final int number;
  public final UnsafeBuffer bytes;
  private final Pages pages;
  private final int[] starts;
  private final int[] sizes;

  /** Random, so that the bytes of an earlier message do not pass for a receipt. */
  private final long firstTicket = ThreadLocalRandom.current().nextLong() << 1;

  // Slots pass these marks in order. One that is read but not yet freed is kept.
  private long taken;
  private long read;
  private long freed;

  private int next = PoolLayout.FIRST_SLOT;
  private long unreadBytes;
  private long aheadBytes = AHEAD_BYTES;

  // What has been read since the reader's pace was last taken, and when that was.
  private long pacedBytes;
  private long pacedNs = System.nanoTime();

  private int laps;
  private boolean attached;

  public OwnPool(SharedFiles.Made file) {
    number = file.number();
    pages = file.pages();
    bytes = new FixedBuffer(pages.memory().asByteBuffer());
    starts =
        new int[Math.min(MOST_SLOTS, BitUtil.findNextPositivePowerOfTwo(bytes.capacity() >> 12))];
    sizes = new int[starts.length];
  }

  /** The size of a first pool for messages of this length. */
  public static int leastBytes(int length) {
    return Math.max(LEAST_BYTES, PoolLayout.FIRST_SLOT + PoolLayout.slotBytes(length));
  }

  /** The size of a pool that a stream of such messages cannot outgrow. */
  public static int fullBytes(int length) {
    long bytes = PoolLayout.FIRST_SLOT + mostUnread(PoolLayout.slotBytes(length));
    return bytes > Integer.MAX_VALUE ? leastBytes(length) : (int) bytes;
  }

  /** Returns the offset of room for a message, or {@link #NO_SLOT}. */
  public int take(int length) {
    int size = PoolLayout.slotBytes(length);
    int start = place(size);
    if (start == NO_SLOT) {
      readReceipts();
      takePace(size);
      start = place(size);
    }
    if (start == NO_SLOT) {
      return NO_SLOT;
    }
    laps += start < next ? 1 : 0;
    starts[index(taken)] = start;
    sizes[index(taken++)] = size;
    next = start + size;
    unreadBytes += size;
    return start + PoolLayout.RECEIPT_BYTES;
  }

  /** The ticket of the newest slot. */
  public long ticket() {
    return ticketOf(taken - 1);
  }

  /** Cuts the newest slot down to a shorter message. */
  public void shorten(int length) {
    int unused = sizes[index(taken - 1)] - PoolLayout.slotBytes(length);
    sizes[index(taken - 1)] -= unused;
    next -= unused;
    unreadBytes -= unused;
  }

  /** Takes the newest slot back, of which the peer has not heard. */
  public void untake() {
    next = starts[index(--taken)];
    unreadBytes -= sizes[index(taken)];
  }

  /** Frees any slot of which the peer will not hear. */
  public void cancel(int offset, long ticket) {
    bytes.putLong(offset - PoolLayout.RECEIPT_BYTES, ticket);
  }

  /**
   * If only the newest message is unread, takes the cache lines for another like it from the
   * reader's core. That is the slow part of a write, and a sender that waits for an answer has the
   * time now.
   */
  public void takeLines() {
    readReceipts();
    int size = sizes[index(taken - 1)];
    int start = taken - read <= 1 && size <= MOST_TAKEN_AHEAD ? place(size) : NO_SLOT;
    for (int at = PoolLayout.RECEIPT_BYTES;
        start != NO_SLOT && at < size;
        at += BitUtil.CACHE_LINE_LENGTH) {
      UnsafeApi.putByte(bytes.addressOffset() + start + at, (byte) 0);
    }
  }

  public boolean isAttached() {
    attached = attached || bytes.getIntVolatile(PoolLayout.ATTACHED) != 0;
    return attached;
  }

  /**
   * Asks the receiver to speak after its next change. Look once more after this.
   *
   * @return false if an earlier request is still unanswered
   */
  public boolean askForWord() {
    if (awaitsWord()) {
      return false;
    }
    bytes.putIntVolatile(PoolLayout.WAITING, 1);
    return true;
  }

  public boolean awaitsWord() {
    return bytes.getIntVolatile(PoolLayout.WAITING) != 0;
  }

  /** Whether the receiver has yet to read a message, which will make room or be kept. */
  public boolean hasUnread() {
    readReceipts();
    return read != taken;
  }

  /**
   * After a refusal, the size of the pool that should take this one's place, or 0 if the sender is
   * just too far ahead.
   */
  public int betterBytes(int length) {
    int full = fullBytes(length);
    if (bytes.capacity() < full) {
      return bytes.capacity() < leastBytes(length) ? leastBytes(length) : full;
    }
    return freed == read || isTooFarAhead(PoolLayout.slotBytes(length))
        ? 0
        : (int) Math.max(full, Math.min(2L * bytes.capacity(), MOST_FOR_KEPT));
  }

  /** How often the ring has gone round. */
  public int laps() {
    return laps;
  }

  public void free() {
    pages.free();
  }

  private int place(int size) {
    if (taken - freed == starts.length || isTooFarAhead(size)) {
      return NO_SLOT;
    }
    int end = bytes.capacity();
    int oldest = taken == freed ? end : starts[index(freed)];
    boolean wrapped = taken != freed && next <= oldest;
    if (size <= (wrapped ? oldest : end) - next) {
      return next;
    }
    return !wrapped && size <= oldest - PoolLayout.FIRST_SLOT ? PoolLayout.FIRST_SLOT : NO_SLOT;
  }

  private boolean isTooFarAhead(int size) {
    return unreadBytes + size > Math.max(aheadBytes, 2L * size) || taken - read == starts.length;
  }

  private void readReceipts() {
    while (read != taken && (receipt(read) & ~PoolLayout.KEPT) == ticketOf(read)) {
      pacedBytes += sizes[index(read)];
      unreadBytes -= sizes[index(read++)];
    }
    while (freed != read && receipt(freed) == ticketOf(freed)) {
      freed++;
    }
  }

  private void takePace(int size) {
    if (pacedBytes >= 2 * Math.max(aheadBytes, size)) {
      long nowNs = System.nanoTime();
      long bytes = pacedBytes * AHEAD_NS / Math.max(1, nowNs - pacedNs);
      aheadBytes = Math.clamp(bytes, LEAST_BYTES, AHEAD_BYTES);
      pacedBytes = 0;
      pacedNs = nowNs;
    }
  }

  private long receipt(long slot) {
    return bytes.getLongVolatile(starts[index(slot)]);
  }

  private long ticketOf(long slot) {
    return firstTicket + 2 * slot;
  }

  private int index(long slot) {
    return (int) slot & (starts.length - 1);
  }

  /** Two at least, so that one can be written while the other is read. */
  private static long mostUnread(int size) {
    return Math.max(AHEAD_BYTES, 2L * size);
  }
}
