package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.OwnPool;
import io.rrdma.transport.room.Room;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.driver.Copies;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the messages that exceed a send. Each gets a place: a slot of the pool if the link has one,
 * and else the sends, with a private room for what must wait. {@link #open} finds that place, the
 * bytes are written, and {@link #commit} or {@link #abort} follows before any other message.
 */
public final class LargeOutbound {
  /** A connection may always keep a copy of this size, whatever the others keep. */
  private static final long ASSURED_BYTES = Heap.BYTES / 4096;

  /** Several of these fit the smallest pool, so that writer and reader work side by side. */
  private static final int POOLED_PIECE_BYTES = 64 << 10;

  /** Who writes a message's bytes, and whether they must be copied. */
  enum Use {
    OFFER,
    LEND,
    CLAIM
  }

  private final SendQueue queue;
  private final Fragmenter fragmenter;
  private final @Nullable PoolWriter pools;
  private final RoomPool rooms;
  private final Quota hostCopies;
  private final Quota copies;
  private final Runnable onNoRoom;

  // The open message is in this slot of the pool, or else is this one.
  private int slot;
  private @Nullable Unsent unpooled;

  /**
   * Makes one with nothing under way.
   *
   * @param hostCopies bounds the copies that wait for the peer's host
   * @param copies this connection's part of that
   * @param onNoRoom is run when that has refused a message, since no completion need follow
   */
  public LargeOutbound(
      SendQueue queue,
      Fragmenter fragmenter,
      @Nullable PoolWriter pools,
      RoomPool rooms,
      Quota hostCopies,
      Quota copies,
      Runnable onNoRoom) {
    this.queue = queue;
    this.fragmenter = fragmenter;
    this.pools = pools;
    this.rooms = rooms;
    this.hostCopies = hostCopies;
    this.copies = copies;
    this.onNoRoom = onNoRoom;
  }

  /** How long a piece of a byte stream should be if it can go through the pool, and else 0. */
  int pieceBytes() {
    return pools == null ? 0 : POOLED_PIECE_BYTES;
  }

  /** Starts a message, unless it is back-pressured. */
  boolean open(int stream, int length, Use use) {
    if (fragmenter.holds(stream) || !queue.reserve(PoolWriter.FRAME_BYTES)) {
      return false;
    }
    boolean fits = fragmenter.fits(length);
    slot = pools == null ? PoolWriter.UNPOOLED : pools.take(length, fits);
    if (slot != PoolWriter.UNPOOLED) {
      if (pools != null && slot != PoolWriter.WAIT && use != Use.CLAIM) {
        pools.onCopied();
      }
      return slot != PoolWriter.WAIT;
    } else if (!fits || (use == Use.OFFER && fragmenter.isEmpty() && queue.willSoonTake(length))) {
      return false;
    } else if (use != Use.LEND && copies.used() + length > ASSURED_BYTES && hostCopies.isFull()) {
      onNoRoom.run();
      return false;
    }
    // A claim is written by address, so its room must be off the heap.
    Room room = use == Use.LEND ? null : rooms.take(Math.max(length, RoomPool.MOST_ON_HEAP + 1));
    Unsent message = fragmenter.newMessage(stream, length);
    message.room = room;
    if (room != null) {
      room.use(use == Use.CLAIM ? length : 0);
      message.bytes.wrap(room.bytes, 0, length);
    }
    unpooled = message;
    return true;
  }

  /** The memory of an open claim. */
  UnsafeBuffer memory() {
    return unpooled != null ? unpooled.bytes : pool().bytes;
  }

  long address() {
    return memory().addressOffset() + (unpooled != null ? 0 : slot);
  }

  /** Writes the open message's bytes from {@code at} on: into sends while there is room. */
  void write(int at, DirectBuffer source, int offset, int length) {
    Unsent message = unpooled;
    int sent = message == null ? 0 : fragmenter.feed(message, at, source, offset, length, true);
    if (sent < length) {
      Copies.unchecked(source, offset + sent, address() + at + sent, length - sent);
      if (message != null && message.room != null) {
        message.room.use(at + length);
      }
    }
  }

  /** Like {@link #write} of the whole message, but what has to wait is not copied. */
  void borrow(DirectBuffer source, int offset, int length, Runnable onReturn) {
    Unsent message = unpooled;
    if (message == null) {
      write(0, source, offset, length);
    } else {
      message.bytes.wrap(source, offset, length);
      message.onReturn = onReturn;
    }
  }

  /** Sends the open message's first bytes. Returns whether it still needs what it has borrowed. */
  boolean commit(int stream, int length) {
    Unsent message = unpooled;
    unpooled = null;
    if (message != null) {
      message.length = length;
      if (message.stage == Unsent.Stage.NEW) {
        fragmenter.feed(message, 0, message.bytes, 0, length, false);
      }
      fragmenter.add(message);
      return message.onReturn != null;
    }
    PoolWriter writer = Objects.requireNonNull(pools);
    OwnPool pool = writer.pool();
    pool.shorten(length);
    if (pool.isAttached()) {
      writer.name(Frames.POOLED, stream, slot, length, pool.ticket());
    } else {
      message = fragmenter.newMessage(stream, length);
      message.slot = slot;
      message.ticket = pool.ticket();
      message.bytes.wrap(pool.bytes, slot, length);
      fragmenter.add(message);
    }
    return false;
  }

  /** Gives up an open claim. */
  void abort() {
    Unsent message = unpooled;
    unpooled = null;
    if (message == null) {
      pool().untake();
    } else {
      message.length = 0;
      fragmenter.add(message);
    }
  }

  private OwnPool pool() {
    return Objects.requireNonNull(pools).pool();
  }
}
