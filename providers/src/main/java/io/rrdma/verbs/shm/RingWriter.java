package io.rrdma.verbs.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.UnsafeApi;

/** The writing end of a lane. */
final class RingWriter extends Lane {
  private long limit = position + Layout.RING_BYTES;
  private int reservedBytes;

  RingWriter(MemorySegment lane) {
    super(lane);
  }

  /** Reads the reader's position only when the ring looks full. */
  boolean hasRoom(int bytes) {
    if (position + bytes <= limit) {
      return true;
    }
    limit = head() + Layout.RING_BYTES;
    return position + bytes <= limit;
  }

  /** Completes the record at {@link #next}, whose extension and payload are in place. */
  void publish(int word, int target, int source) {
    int recordBytes = Layout.recordBytes(word);
    clearStampAfter(recordBytes);
    stamp(word, Layout.ends(target, source), recordBytes);
  }

  /** The first half of {@link #publish}, if there is room. Doing it again costs nothing. */
  boolean reserve(int recordBytes) {
    if (recordBytes != reservedBytes) {
      if (!hasRoom(recordBytes)) {
        return false;
      }
      clearStampAfter(recordBytes);
      reservedBytes = recordBytes;
    }
    return true;
  }

  /** Payload of an earlier lap could pass for the next stamp. Looking leaves the line shared. */
  private void clearStampAfter(int recordBytes) {
    long next = position + recordBytes;
    if (UnsafeApi.getInt(base + Layout.offset(next)) == Layout.stamp(next)) {
      UnsafeApi.putInt(base + Layout.offset(next), ~Layout.stamp(next));
    }
  }

  /**
   * The second half of {@link #publish}. The reader polls this line and takes it back within some
   * 25 ns, so all stores to it should come in one burst.
   */
  void stamp(int word, long ends, int recordBytes) {
    long at = address;
    UnsafeApi.putInt(at + Layout.WORD, word);
    UnsafeApi.putLong(at + Layout.ENDS, ends);
    VarHandle.releaseFence();
    UnsafeApi.putInt(at + Layout.STAMP, stamp);
    moveTo(position + recordBytes);
    reservedBytes = 0;
  }

  /**
   * Prepares for a short record, and brings its lines into this core's cache for writing.
   *
   * @param late the zero from {@link Holdoff#await}
   */
  void takeNextLines(long late) {
    if (reserve(Layout.PAIR)) {
      UnsafeApi.putInt(address + late + Layout.LINE + Layout.WORD, 0);
      UnsafeApi.putInt(address + late + Layout.WORD, 0);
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
