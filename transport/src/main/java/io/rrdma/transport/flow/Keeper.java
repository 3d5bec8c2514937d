package io.rrdma.transport.flow;

import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.KeptBytes;
import io.rrdma.transport.room.Lender;
import io.rrdma.transport.room.PeerPool;
import io.rrdma.transport.room.Room;
import io.rrdma.transport.room.RoomPool;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Lends the application what a connection has received. A message that has memory of its own stays
 * there. Any other is copied, since it would hold a ring or a receive buffer.
 */
public final class Keeper {
  /** What a loan costs beside its bytes. */
  private static final int OVERHEAD_BYTES = 128;

  private final RoomPool rooms;
  private final Quota quota;
  private final Quota onHeap;

  // The message with memory of its own that the handler is being shown, if any.
  private @Nullable DirectBuffer shown;
  private @Nullable Lender lender;
  private int start;
  private int end;
  private long ticket;
  private boolean lent;

  /** {@code onHeap} is the part of the quota for copies that are short enough to be arrays. */
  public Keeper(RoomPool rooms, Quota quota, Quota onHeap) {
    this.onHeap = onHeap;
    this.rooms = rooms;
    this.quota = quota;
  }

  /** Returns false if the budget has no room. The caller has checked the range. */
  @SuppressWarnings("ReferenceEquality")
  public boolean keep(DirectBuffer buffer, int offset, int length, KeptBytes loan) {
    if (loan.isHeld()) {
      throw new IllegalStateException("This loan still holds a message: release it first");
    }
    Lender owner = lender;
    boolean inPlace =
        owner != null
            && buffer == shown
            && !lent
            && offset >= start
            && offset + length <= end
            && (!(owner instanceof PeerPool shared) || mayHold(shared));
    int bytes = !inPlace ? RoomPool.footprint(length) : owner instanceof Room ? end - start : 0;
    int charge = OVERHEAD_BYTES + bytes;
    Quota payer = bytes > 0 && bytes <= RoomPool.MOST_ON_HEAP ? onHeap : quota;
    if (!payer.hasRoomFor(charge)) {
      return false;
    }
    if (inPlace && owner != null) {
      lent = true;
      if (owner instanceof PeerPool pool) {
        pool.keep(start, ticket);
      }
      loan.wrap(buffer, offset, length);
      loan.hold(owner, start, ticket, payer, charge);
    } else {
      Room room = rooms.take(length);
      room.use(length);
      room.bytes.putBytes(0, buffer, offset, length);
      loan.wrap(room.bytes, 0, length);
      loan.hold(room, 0, 0, payer, charge);
    }
    return true;
  }

  Quota quota() {
    return quota;
  }

  /** Shows the receiver a message that it may keep in place, and returns whether it has. */
  boolean deliver(
      Receiver receiver,
      int stream,
      DirectBuffer bytes,
      int offset,
      int length,
      Lender owner,
      long receipt) {
    shown = bytes;
    lender = owner;
    start = offset;
    end = offset + length;
    ticket = receipt;
    lent = false;
    receiver.onMessage(stream, bytes, offset, length);
    shown = null;
    lender = null;
    return lent;
  }

  /** A pool is charged whole. What is not kept of it must leave half of the budget to messages. */
  private boolean mayHold(PeerPool pool) {
    long bytes = pool.bytesToKeep();
    return bytes == 0
        || (quota.hasRoomFor(bytes + OVERHEAD_BYTES)
            && quota.used() + bytes - (end - start) <= quota.limit() / 2);
  }
}
