package io.rrdma.verbs.shm;

import java.lang.invoke.VarHandle;
import java.util.BitSet;
import org.agrona.UnsafeApi;

/**
 * The words of a lane by which its writer vouches for the sources that its records name. A ticket
 * is valid while it is in its place, so it can be withdrawn without the reader's help.
 */
final class Tickets {
  static final int NONE = 0;

  private static final int PLACES = 256;

  private final ShmRing.Writer writer;
  private final BitSet taken = new BitSet(0);
  private int serial;

  Tickets(ShmRing.Writer writer) {
    this.writer = writer;
  }

  /** Whether a ticket was valid during everything that the caller has read so far. */
  static boolean stillHolds(ShmRing.Reader reader, int ticket) {
    VarHandle.loadLoadFence();
    return UnsafeApi.getIntVolatile(null, reader.base + offset(ticket)) == ticket;
  }

  /** Returns {@link #NONE} if every place is taken. The next record publishes the ticket. */
  int issue() {
    int place = taken.nextClearBit(0);
    if (place == PLACES) {
      return NONE;
    }
    taken.set(place);
    int ticket = Integer.MIN_VALUE | (serial++ * PLACES) | place;
    UnsafeApi.putInt(writer.base + offset(ticket), ticket);
    return ticket;
  }

  /** A reader that sees any later change of a source also sees that its ticket has gone. */
  void withdraw(int ticket) {
    taken.clear(ticket & (PLACES - 1));
    UnsafeApi.putIntVolatile(null, writer.base + offset(ticket), NONE);
    VarHandle.fullFence();
  }

  private static int offset(int ticket) {
    return Layout.TICKETS + Integer.BYTES * (ticket & (PLACES - 1));
  }
}
