package io.rrdma.transport.room;

import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Pages;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.agrona.BitUtil;

/**
 * A loop's rooms. Their sizes are powers of two, which wastes only addresses: a page takes memory
 * once it is written. A room that has not been needed for a second goes back to the system.
 */
public final class RoomPool {
  /** Up to this size a room is an array, which costs less than a mapping. */
  public static final int MOST_ON_HEAP = 4096;

  private static final int LEAST_BYTES = 64;
  private static final int PAGE_BYTES = 4096;
  private static final long TRIM_NS = 1_000_000_000;

  /** The spares of one size, the last used at the end, and their fewest since the last trim. */
  private static final class Shelf {
    final Deque<Room> rooms = new ArrayDeque<>(0);
    int unneeded;
  }

  final Loop loop;
  private final LoopTimer timer;
  private final long mostSpareBytes;
  private final Shelf[] shelves = new Shelf[Integer.SIZE];

  /**
   * A spare stays counted while it is in use again, since its new message may have been charged
   * with much less than the room takes.
   */
  private long spareBytes;

  private boolean closed;

  public RoomPool(Loop loop, long mostSpareBytes) {
    this.loop = loop;
    this.mostSpareBytes = mostSpareBytes;
    timer = loop.timer(this::trim);
    Arrays.setAll(shelves, _ -> new Shelf());
  }

  /** How much memory a room takes that holds so many bytes. */
  public static int footprint(int length) {
    return length <= MOST_ON_HEAP ? 1 << orderOf(length) : BitUtil.align(length, PAGE_BYTES);
  }

  /**
   * Takes a room of at least this length, which may hold an earlier message's bytes.
   *
   * @throws RdmaException with {@code LIMIT_REACHED} if the system has none
   */
  public Room take(int length) {
    int order = orderOf(length);
    Shelf shelf = shelves[order];
    Room spare = shelf.rooms.pollLast();
    shelf.unneeded = Math.min(shelf.unneeded, shelf.rooms.size());
    if (spare != null) {
      return spare;
    }
    int capacity = (int) Math.min(1L << order, Hello.MAX_MESSAGE_BYTES + Hello.HEADROOM_BYTES);
    return capacity <= MOST_ON_HEAP
        ? new Room(this, new byte[capacity])
        : new Room(this, Pages.allocate(capacity));
  }

  /** Frees the spares, and from now on every room that comes back. */
  public void close() {
    closed = true;
    for (Shelf shelf : shelves) {
      drop(shelf, shelf.rooms.size());
    }
  }

  void release(Room room) {
    spareBytes -= room.spareBytes;
    boolean onHeap = room.bytes.byteArray() != null;
    room.spareBytes = onHeap ? room.bytes.capacity() : room.residentBytes;
    if (closed || spareBytes + room.spareBytes > mostSpareBytes) {
      room.free();
      return;
    }
    spareBytes += room.spareBytes;
    shelves[orderOf(room.bytes.capacity())].rooms.addLast(room);
    if (!timer.isSet()) {
      timer.set(TRIM_NS);
    }
  }

  private void trim() {
    for (Shelf shelf : shelves) {
      drop(shelf, shelf.unneeded);
      shelf.unneeded = shelf.rooms.size();
      if (shelf.unneeded > 0) {
        timer.set(TRIM_NS);
      }
    }
  }

  private void drop(Shelf shelf, int count) {
    for (int left = Math.min(count, shelf.rooms.size()); left > 0; left--) {
      Room room = shelf.rooms.removeFirst();
      spareBytes -= room.spareBytes;
      room.free();
    }
  }

  private static int orderOf(int length) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(length, LEAST_BYTES) - 1);
  }
}
