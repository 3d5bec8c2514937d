package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The writing end of a lane. */
final class RingWriter extends Lane {
  private long limit = position + Layout.RING_BYTES;

  /** Whether a queue pair is writing the next record in place, so that nobody else has room. */
  boolean claimed;

  RingWriter(MemorySegment lane) {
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
  void publish(int word, int target, int source) {
    publish(word, Layout.ends(target, source));
  }

  void publish(int word, long ends) {
    int recordBytes = Layout.recordBytes(word);
    clearStampAfter(recordBytes);
    UnsafeApi.putInt(address + Layout.WORD, word);
    UnsafeApi.putLong(address + Layout.ENDS, ends);
    UnsafeApi.putIntRelease(null, address + Layout.STAMP, stamp);
    moveTo(position + recordBytes);
  }

  /** Payload of an earlier lap could pass for the next stamp. Looking leaves the line shared. */
  private void clearStampAfter(int recordBytes) {
    long next = position + recordBytes;
    if (UnsafeApi.getInt(base + Layout.offset(next)) == Layout.stamp(next)) {
      UnsafeApi.putInt(base + Layout.offset(next), ~Layout.stamp(next));
    }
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
