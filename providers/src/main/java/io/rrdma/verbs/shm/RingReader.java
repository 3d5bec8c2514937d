package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The reading end of a lane. */
final class RingReader extends Lane {
  /** A writer waits only on a ring that is nearly full, so it need not be looked for more often. */
  private static final int WAKE_INTERVAL = Layout.RING_BYTES / 8;

  private long head = Layout.FIRST_POSITION;
  private long lookedAt = head;
  private int holding;

  RingReader(MemorySegment lane) {
    super(lane);
  }

  boolean hasRecord() {
    int stamp = UnsafeApi.getInt(address() + Layout.STAMP);
    VarHandle.acquireFence();
    return stamp == Layout.stamp(head);
  }

  /** Where in the lane the next record is. */
  long next() {
    return Layout.offset(head);
  }

  long address() {
    return base + next();
  }

  /** The next record's type, flags and length, which must be checked before it is used. */
  int word() {
    return UnsafeApi.getInt(address() + Layout.WORD);
  }

  int target() {
    return UnsafeApi.getInt(address() + Layout.TARGET);
  }

  int source() {
    return UnsafeApi.getInt(address() + Layout.SOURCE);
  }

  void skip(int bytes) {
    head += bytes;
  }

  /** Gives the skipped records' room back, and tells whether the writer must be woken for it. */
  boolean release() {
    VarHandle.releaseFence();
    UnsafeApi.putLong(base + Layout.HEAD, head - Layout.FIRST_POSITION);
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
