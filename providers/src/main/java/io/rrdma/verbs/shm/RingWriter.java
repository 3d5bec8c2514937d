package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The writing end of a lane. */
final class RingWriter {
  private static final VarHandle INT = JAVA_INT.varHandle();
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  final MemorySegment lane;
  private long tail = Layout.FIRST_POSITION;
  private long limit = tail + Layout.RING_BYTES;

  RingWriter(MemorySegment lane) {
    this.lane = lane;
  }

  /** Reads the reader's position only when the ring looks full. */
  boolean hasRoom(int bytes) {
    if (tail + bytes > limit) {
      limit = head() + Layout.RING_BYTES;
    }
    return tail + bytes <= limit;
  }

  /** Where in the lane the next record goes. */
  long next() {
    return Layout.offset(tail);
  }

  long position() {
    return tail;
  }

  /** Completes the record at {@link #next}, whose extension and payload are in place. */
  void publish(int word, int target, int source) {
    long at = next();
    int stamp = Layout.stamp(tail);
    tail += Layout.recordBytes(word);
    // Payload of an earlier lap could pass for the next stamp. Looking leaves the line shared.
    if (lane.get(JAVA_INT_UNALIGNED, next()) == Layout.stamp(tail)) {
      lane.set(JAVA_INT_UNALIGNED, next(), ~Layout.stamp(tail));
    }
    lane.set(JAVA_INT_UNALIGNED, at + Layout.WORD, word);
    lane.set(JAVA_INT_UNALIGNED, at + Layout.TARGET, target);
    lane.set(JAVA_INT_UNALIGNED, at + Layout.SOURCE, source);
    INT.setRelease(lane, at + Layout.STAMP, stamp);
  }

  /** Whether the reader sleeps and must be woken for what was published. True once for a sleep. */
  boolean mustWakeReader() {
    VarHandle.fullFence();
    return lane.get(JAVA_INT_UNALIGNED, Layout.READER_ASLEEP) != 0
        && (int) INT.getAndSet(lane, (long) Layout.READER_ASLEEP, 0) != 0;
  }

  /** Whether the reader has acted on every record before {@code position}. */
  boolean isPlaced(long position) {
    return head() >= position && (int) INT.getAcquire(lane, (long) Layout.HOLDING) == 0;
  }

  void setFlag(int offset, boolean value) {
    INT.setVolatile(lane, (long) offset, value ? 1 : 0);
  }

  private long head() {
    return Layout.FIRST_POSITION + (long) LONG.getVolatile(lane, (long) Layout.HEAD);
  }
}
