package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The writing end of a lane. */
final class RingWriter extends Lane {
  private long tail = Layout.FIRST_POSITION;
  private long limit = tail + Layout.RING_BYTES;

  RingWriter(MemorySegment lane) {
    super(lane);
  }

  /** Reads the reader's position only when the ring looks full. */
  boolean hasRoom(int bytes) {
    if (tail + bytes <= limit) {
      return true;
    }
    limit = head() + Layout.RING_BYTES;
    return tail + bytes <= limit;
  }

  /** Where in the lane the next record goes. */
  long next() {
    return Layout.offset(tail);
  }

  long address() {
    return base + next();
  }

  long position() {
    return tail;
  }

  /** Completes the record at {@link #next}, whose extension and payload are in place. */
  void publish(int word, int target, int source) {
    long at = address();
    int stamp = Layout.stamp(tail);
    tail += Layout.recordBytes(word);
    // Payload of an earlier lap could pass for the next stamp. Looking leaves the line shared.
    if (UnsafeApi.getInt(address()) == Layout.stamp(tail)) {
      UnsafeApi.putInt(address(), ~Layout.stamp(tail));
    }
    UnsafeApi.putInt(at + Layout.WORD, word);
    UnsafeApi.putInt(at + Layout.TARGET, target);
    UnsafeApi.putInt(at + Layout.SOURCE, source);
    VarHandle.releaseFence();
    UnsafeApi.putInt(at + Layout.STAMP, stamp);
  }

  /** Whether the reader sleeps and must be woken for what was published. True once for a sleep. */
  boolean mustWakeReader() {
    VarHandle.fullFence();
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
