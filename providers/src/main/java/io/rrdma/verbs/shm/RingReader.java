package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The reading end of a lane. */
final class RingReader extends Lane {
  /** A writer waits only on a ring that is nearly full, so it need not be looked for more often. */
  private static final int WAKE_INTERVAL = Layout.RING_BYTES / 8;

  private final int laneOffset;
  private long lookedAt = position;

  /** How many skipped records are still being read in place, and a position before them all. */
  private int lent;

  private long lentFrom;
  private int holding;

  /** The compiler drops a load whose value goes nowhere, even a volatile one. */
  @SuppressWarnings("UnusedVariable")
  private int fetched;

  RingReader(MemorySegment file, int laneOffset) {
    super(file.asSlice(laneOffset));
    this.laneOffset = laneOffset;
  }

  /** Also fetches the record's second line, which would else be asked for after the first. */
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

  int nextInFile() {
    return laneOffset + (int) next();
  }

  /** Keeps the next record from the writer, also once it is skipped. */
  void lend() {
    if (lent++ == 0) {
      lentFrom = position;
    }
  }

  /** Records are read in order, so none before the one at this offset is needed any more. */
  void onReturned(int count, int offsetInFile) {
    lent -= count;
    lentFrom += (offsetInFile - laneOffset - Layout.offset(lentFrom)) & (Layout.RING_BYTES - 1);
  }

  void onRecalled(int count) {
    lent -= count;
  }

  boolean isLending() {
    return lent > 0;
  }

  /** Gives the room of finished records back, and tells whether the writer must be woken for it. */
  boolean release() {
    long head = lent == 0 ? position : lentFrom;
    UnsafeApi.putLongRelease(null, base + Layout.HEAD, head - Layout.FIRST_POSITION);
    if (head - lookedAt < WAKE_INTERVAL) {
      return false;
    }
    lookedAt = head;
    VarHandle.fullFence();
    return takeFlag(Layout.WRITER_WAITING);
  }

  /** Counts the queue pairs whose records were taken from the ring but not yet acted on. */
  void addHolding(int change) {
    holding += change;
    UnsafeApi.putIntVolatile(null, base + Layout.HOLDING, holding);
  }

  void setAsleep(boolean asleep) {
    setFlag(Layout.READER_ASLEEP, asleep);
  }
}
