package io.rrdma.verbs.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.UnsafeApi;

/**
 * One end's view of a lane. Headers, flags and plain sends are reached by address. Every offset is
 * a constant or a masked position plus at most a record, so none can leave the lane.
 */
abstract class Lane {
  /** Where the addresses point once the file is unmapped, so that a late access harms nothing. */
  private static final MemorySegment NOWHERE = Arena.global().allocate(Layout.LANE_BYTES, 64);

  final MemorySegment lane;
  long base;

  // The next record's place: counted from the start, as an address, and as the stamp that it bears.
  long position;
  long address;
  int stamp;

  Lane(MemorySegment lane) {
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

  /** Clears a flag, and tells whether it was set. The usual answer leaves its line shared. */
  final boolean takeFlag(int offset) {
    return flag(offset) && UnsafeApi.getAndSetInt(null, base + offset, 0) != 0;
  }
}
