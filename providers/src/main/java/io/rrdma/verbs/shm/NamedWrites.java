package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.soft.SoftMessage;
import io.rrdma.verbs.soft.SoftRegion;
import org.jspecify.annotations.Nullable;

/**
 * One queue pair's writes whose records only name their bytes, which the target copies from its own
 * mapping of the source. The extension is a write's, but for these fields:
 *
 * <pre>
 *   36           40                48     52
 *   | part bytes | offset in file  | file | ticket |
 * </pre>
 */
final class NamedWrites {
  static final int PART_BYTES = Layout.TAG;
  static final int FILE_OFFSET = Layout.OPERAND;
  static final int FILE = Layout.SECOND_OPERAND;
  static final int TICKET = FILE + 4;

  /** A shorter write gains too little to wait for the target before it completes. */
  static final int LEAST_BYTES = 32 * 1024;

  /**
   * A record takes one byte of the ring, which nobody touches, for this many that it names. So the
   * ring still bounds the work of one poll, and the work that waits before another's message.
   */
  static final int NAMED_PER_BYTE = 16;

  private final ShmRing.Writer writer;
  private final OfferedSources sources;
  private final Tickets tickets;

  /** Held from the first record of a write until none is left that the target has yet to place. */
  private int ticket = Tickets.NONE;

  private int unplaced;
  private boolean inMessage;

  NamedWrites(ShmRing.Writer writer, OfferedSources sources, Tickets tickets) {
    this.writer = writer;
    this.sources = sources;
    this.tickets = tickets;
  }

  /** The file by which the rest of a write can be named. Once there is one, it stays so. */
  @Nullable SharedMemory fileOf(SoftMessage write) {
    SoftRegion source = write.length < LEAST_BYTES ? null : write.source();
    if (source == null
        || !(source.allocation instanceof SharedMemory file)
        || !sources.isMapped(file)) {
      return null;
    }
    ticket = ticket == Tickets.NONE ? tickets.issue() : ticket;
    inMessage = ticket != Tickets.NONE;
    return inMessage ? file : null;
  }

  /** Writes records while there is room, and tells whether they name all of the write. */
  boolean write(SoftMessage write, SharedMemory file, int flags, long ends) {
    while (write.remaining() > 0) {
      int part = Math.min(write.remaining(), NAMED_PER_BYTE * Layout.MAX_PAYLOAD);
      int own = flags | Layout.NAMED | Records.flags(write, part == write.remaining());
      int word = Layout.word(SoftMessage.WRITE, own, part / NAMED_PER_BYTE);
      if (!writer.hasRoom(Layout.recordBytes(word))) {
        return false;
      }
      long at = writer.next();
      Records.writeExtension(writer.lane, at, write);
      long offset = write.sourceAddress() - file.memory().address();
      writer.lane.set(JAVA_INT_UNALIGNED, at + PART_BYTES, part);
      writer.lane.set(JAVA_LONG_UNALIGNED, at + FILE_OFFSET, offset);
      writer.lane.set(JAVA_INT_UNALIGNED, at + FILE, file.number);
      writer.lane.set(JAVA_INT_UNALIGNED, at + TICKET, ticket);
      write.borrow(part);
      writer.publish(word, ends);
    }
    inMessage = false;
    unplaced++;
    return true;
  }

  /** Takes the target's word for the oldest write, and tells whether there was one. */
  boolean onPlaced() {
    if (unplaced == 0) {
      return false;
    }
    if (--unplaced == 0 && !inMessage) {
      cancel();
    }
    return true;
  }

  /** Lets the application have its sources back: the target places nothing more from them. */
  void cancel() {
    if (ticket != Tickets.NONE) {
      tickets.withdraw(ticket);
      ticket = Tickets.NONE;
    }
  }
}
