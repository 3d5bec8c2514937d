package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The reading end of a lane. */
final class RingReader extends Lane {
  /** A writer waits only on a ring that is nearly full, so it need not be looked for more often. */
  private static final int WAKE_INTERVAL = Layout.RING_BYTES / 8;

  private long lookedAt = position;
  private int holding;

  /** The compiler drops a load whose value goes nowhere, even a volatile one. */
  @SuppressWarnings("UnusedVariable")
  private int fetched;

  RingReader(MemorySegment lane) {
    super(lane);
  }

  boolean hasRecord() {
    boolean stamped = UnsafeApi.getInt(address + Layout.STAMP) == stamp;
    VarHandle.acquireFence();
    return stamped;
  }

  /**
   * Like {@link #hasRecord}, but also fetches the record's second line, which would else be asked
   * for only once its length is known.
   *
   * @param late the zero from {@link Holdoff#await}
   */
  boolean look(long late) {
    fetched = UnsafeApi.getInt(address + late + Layout.LINE);
    return UnsafeApi.getIntVolatile(null, address + late + Layout.STAMP) == stamp;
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

  /** Gives the skipped records' room back, and tells whether the writer must be woken for it. */
  boolean release() {
    VarHandle.releaseFence();
    UnsafeApi.putLong(base + Layout.HEAD, position - Layout.FIRST_POSITION);
    if (position - lookedAt < WAKE_INTERVAL) {
      return false;
    }
    lookedAt = position;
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
