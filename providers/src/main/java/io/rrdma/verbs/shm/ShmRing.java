package io.rrdma.verbs.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/**
 * One end of a ring: its {@link Writer} or its {@link Reader}. Headers, flags and plain sends are
 * reached by address. Every offset is a constant or a masked position plus at most a record, so
 * none can leave the lane.
 */
abstract class ShmRing {
  /** Where the addresses point once the file is unmapped, so that a late access harms nothing. */
  private static final MemorySegment NOWHERE = Arena.global().allocate(Layout.LANE_BYTES, 64);

  final MemorySegment lane;
  long base;

  // The next record's place: counted from the start, as an address, and as the stamp that it bears.
  long position;
  long address;
  int stamp;

  ShmRing(MemorySegment lane) {
    this.lane = lane.asSlice(0, Layout.LANE_BYTES);
    base = lane.address();
    moveTo(Layout.FIRST_POSITION);
  }

  /** To be called before the file is unmapped. No address is kept beyond one record. */
  final void detach() {
    base = NOWHERE.address();
    moveTo(position);
  }

  /** Where in the lane the next record is. */
  final long next() {
    return Layout.offset(position);
  }

  final void moveTo(long next) {
    position = next;
    address = base + Layout.offset(next);
    stamp = Layout.stamp(next);
  }

  final boolean flag(int offset) {
    return UnsafeApi.getIntVolatile(null, base + offset) != 0;
  }

  final void setFlag(int offset, boolean value) {
    UnsafeApi.putIntVolatile(null, base + offset, value ? 1 : 0);
  }

  /** Fences, clears the other end's sleep flag, and tells whether it was set. */
  final boolean takeFlag(int offset) {
    VarHandle.fullFence();
    // Reading first leaves the cache line shared while the flag is clear.
    return flag(offset) && UnsafeApi.getAndSetInt(null, base + offset, 0) != 0;
  }

  /** The writing end. */
  static final class Writer extends ShmRing {
    private int word;
    private long ends;
    private long limit = position + Layout.RING_BYTES;

    /** Whether a queue pair is writing the next record in place, so that nobody else has room. */
    boolean claimed;

    Writer(MemorySegment lane) {
      super(lane);
    }

    /** Reads the reader's position only when the ring looks full. */
    boolean hasRoom(int bytes) {
      if (position + bytes > limit) {
        limit = head() + Layout.RING_BYTES;
      }
      return !claimed && position + bytes <= limit;
    }

    /** Completes the record at {@link #next}, whose extension and payload are in place. */
    void publish(int word, long ends) {
      prepare(word, ends);
      publish();
    }

    /** Does all for the next record that does not touch it. */
    void prepare(int nextWord, long nextEnds) {
      word = nextWord;
      ends = nextEnds;
      long after = position + Layout.recordBytes(word);
      // Payload of an earlier lap could pass for the stamp of the record after this one.
      if (UnsafeApi.getInt(base + Layout.offset(after)) == Layout.stamp(after)) {
        UnsafeApi.putInt(base + Layout.offset(after), ~Layout.stamp(after));
      }
    }

    void publish() {
      UnsafeApi.putInt(address + Layout.WORD, word);
      UnsafeApi.putLong(address + Layout.ENDS, ends);
      UnsafeApi.putIntRelease(null, address + Layout.STAMP, stamp);
      moveTo(position + Layout.recordBytes(word));
    }

    /**
     * Takes the cache lines for another record like the last from the reader's core, which still
     * holds them from the last lap. A sender that waits for an answer has the time now. The lines
     * that the reader polls are left alone.
     */
    void takeLines() {
      int bytes = Layout.recordBytes(word);
      if (bytes > Layout.PAIR && hasRoom(bytes)) {
        for (int at = Layout.PAIR; at < bytes; at += Layout.LINE) {
          UnsafeApi.putByte(address + at + Layout.LINE - 1, (byte) 0);
        }
      }
    }

    /** Whether the reader sleeps and must be woken for what was published. True once a sleep. */
    boolean mustWakeReader() {
      return takeFlag(Layout.READER_ASLEEP);
    }

    /** Whether the reader has acted on every record before {@code position}. */
    boolean isPlaced(long position) {
      return head() >= position && !flag(Layout.HOLDING);
    }

    private long head() {
      return Layout.FIRST_POSITION + UnsafeApi.getLongVolatile(null, base + Layout.HEAD);
    }
  }

  /** The reading end. A record that it lends is kept from the writer until it is taken back. */
  static final class Reader extends ShmRing {
    /** A writer waits only on a ring that is nearly full, so it is not looked for more often. */
    private static final int WAKE_INTERVAL = Layout.RING_BYTES / 8;

    private static final int PLACES = Layout.RING_BYTES / Layout.PAIR;

    /**
     * For each place where a record can start, counted from 1: 0 unless a lent record starts there,
     * and then the place of its borrower's next one, or its own. Borrowers give back independently.
     */
    private final short[] lentChains = new short[1 + PLACES];

    private int lent;
    private long head = position;
    private long lookedAt = position;
    private int holding;

    /** The compiler drops a load whose value goes nowhere, even a volatile one. */
    @SuppressWarnings("UnusedVariable")
    private int fetched;

    Reader(MemorySegment lane) {
      super(lane);
    }

    /** Also loads the record's second cache line, so that its two misses overlap. */
    boolean hasRecord() {
      fetched = UnsafeApi.getInt(address + Layout.LINE);
      return UnsafeApi.getIntVolatile(null, address + Layout.STAMP) == stamp;
    }

    /** The next record's type, flags and length, which must be checked before it is used. */
    int word() {
      return UnsafeApi.getInt(address + Layout.WORD);
    }

    long ends() {
      return UnsafeApi.getLong(address + Layout.ENDS);
    }

    void skip(int bytes) {
      moveTo(position + bytes);
    }

    /** Lends the next record, behind the borrower's {@code newest} or 0, and returns its place. */
    int lend(int newest) {
      int place = placeOf(position);
      lentChains[place] = lentChains[newest] = (short) place;
      lent++;
      return place;
    }

    /** Takes a record back, and returns the place of its borrower's next. */
    int takeBack(int place) {
      int following = lentChains[place];
      lentChains[place] = 0;
      lent--;
      return following;
    }

    boolean isLending() {
      return lent > 0;
    }

    /** Frees the room before the oldest lent record. True if the writer must be woken. */
    boolean release() {
      head = lent == 0 ? position : head;
      while (head < position && lentChains[placeOf(head)] == 0) {
        head += Layout.PAIR;
      }
      UnsafeApi.putLongRelease(null, base + Layout.HEAD, head - Layout.FIRST_POSITION);
      if (head - lookedAt < WAKE_INTERVAL) {
        return false;
      }
      lookedAt = head;
      return takeFlag(Layout.WRITER_WAITING);
    }

    /** Counts the queue pairs whose records were taken from the ring but not yet acted on. */
    void addHolding(int change) {
      holding += change;
      UnsafeApi.putIntVolatile(null, base + Layout.HOLDING, holding);
    }

    private static int placeOf(long position) {
      return 1 + ((int) position & (Layout.RING_BYTES - 1)) / Layout.PAIR;
    }
  }
}
