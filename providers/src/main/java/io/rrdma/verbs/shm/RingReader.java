package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The reading end of a lane. */
final class RingReader {
  private static final VarHandle INT = JAVA_INT.varHandle();
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  /** A writer waits only on a ring that is nearly full, so it need not be looked for more often. */
  private static final int WAKE_INTERVAL = Layout.RING_BYTES / 8;

  final MemorySegment lane;
  private long head = Layout.FIRST_POSITION;
  private long lookedAt = head;
  private int holding;

  RingReader(MemorySegment lane) {
    this.lane = lane;
  }

  boolean hasRecord() {
    return (int) INT.getAcquire(lane, next() + Layout.STAMP) == Layout.stamp(head);
  }

  /** Where in the lane the next record is. */
  long next() {
    return Layout.offset(head);
  }

  void skip(int bytes) {
    head += bytes;
  }

  /** Gives the skipped records' room back, and tells whether the writer must be woken for it. */
  boolean release() {
    LONG.setRelease(lane, (long) Layout.HEAD, head - Layout.FIRST_POSITION);
    if (head - lookedAt < WAKE_INTERVAL) {
      return false;
    }
    lookedAt = head;
    VarHandle.fullFence();
    return flag(Layout.WRITER_WAITING)
        && (int) INT.getAndSet(lane, (long) Layout.WRITER_WAITING, 0) != 0;
  }

  /** Counts the queue pairs whose records were taken from the ring but not yet acted on. */
  void addHolding(int change) {
    holding += change;
    INT.setVolatile(lane, (long) Layout.HOLDING, holding);
  }

  void setAsleep(boolean asleep) {
    INT.setVolatile(lane, (long) Layout.READER_ASLEEP, asleep ? 1 : 0);
  }

  boolean flag(int offset) {
    return (int) INT.getVolatile(lane, (long) offset) != 0;
  }
}
