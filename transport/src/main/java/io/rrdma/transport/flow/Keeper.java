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

  // The message with memory of its own that the handler is being shown, if any.
  private @Nullable DirectBuffer shown;
  private @Nullable Lender lender;
  private int start;
  private int end;
  private long ticket;
  private boolean lent;

  public Keeper(RoomPool rooms, Quota quota) {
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
            && (owner instanceof Room || !quota.isHalfFull()); // It may come to hold a whole pool.
    int charge = OVERHEAD_BYTES + (inPlace ? end - start : length);
    if (!quota.hasRoomFor(charge)) {
      return false;
    }
    if (inPlace && owner != null) {
      lent = true;
      if (owner instanceof PeerPool pool) {
        pool.keep(start, ticket);
      }
      loan.wrap(buffer, offset, length);
      loan.hold(owner, start, ticket, quota, charge);
    } else {
      Room room = rooms.take(length);
      room.use(length);
      room.bytes.putBytes(0, buffer, offset, length);
      loan.wrap(room.bytes, 0, length);
      loan.hold(room, 0, 0, quota, charge);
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
}
