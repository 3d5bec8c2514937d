package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftInlet;
import io.rrdma.verbs.soft.SoftLink;
import io.rrdma.verbs.soft.SoftMessage;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A {@code UD} queue pair's way to any port. A record's payload starts with the routing header. */
final class DatagramLink implements SoftLink {
  private static final ValueLayout.OfLong BIG_ENDIAN =
      JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

  /** IP version 6, InfiniBand's next header and a hop limit of 1, around the payload's length. */
  private static final long HEADER_START = 0x6000_0000_0000_1b01L;

  private static final ErrorLog ERRORS = new ErrorLog(DatagramLink.class);

  private final Gid source;
  private final Doorway doorway;
  private final Groups groups;
  private final QueuePairContext queuePair;
  private final Runnable onRoom;

  DatagramLink(Gid source, Doorway doorway, Groups groups, QueuePairContext queuePair) {
    this.source = source;
    this.doorway = doorway;
    this.groups = groups;
    this.queuePair = queuePair;
    onRoom = queuePair::resume;
  }

  /** Waits for room at a single destination, but drops a group's copy for a member that lags. */
  @Override
  public boolean send(SoftMessage message) {
    Gid destination = message.destination();
    int flags = message.flags | SoftMessage.LAST;
    int word = Layout.word(Layout.DATAGRAM, flags, RoutingHeader.BYTES + message.length);
    if (destination.isMulticast()) {
      for (PortAddress member : groups.ports(destination)) {
        PeerPort peer = reach(member);
        if (peer != null && peer.hasRoom(word)) {
          write(peer, word, message, destination);
        }
      }
      return true;
    }
    PeerPort peer = reach(PortAddress.of(destination));
    if (peer != null && !peer.hasRoom(word)) {
      peer.await(onRoom);
      peer.flush();
      return false;
    } else if (peer != null) {
      write(peer, word, message, destination);
    }
    return true;
  }

  @Override
  public void flush() {}

  @Override
  public void stop(@Nullable SoftFault fault) {}

  /** Hands a record to the queue pair that it names, if that exists. */
  static void place(
      @Nullable QueuePairContext receiver, MemorySegment lane, long at, int word, int source) {
    if (receiver != null) {
      int key = lane.get(JAVA_INT_UNALIGNED, at + Layout.KEY);
      int immediate = lane.get(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE);
      long payload = at + Layout.EXTENDED_HEADER;
      SoftInlet inlet = receiver.inlet;
      inlet.datagram(
          key, source, lane, payload, Layout.length(word), Layout.flags(word), immediate);
    }
  }

  private @Nullable PeerPort reach(PortAddress address) {
    try {
      return doorway.peer(address);
    } catch (RdmaException e) {
      if (e.reason() != Reason.UNREACHABLE) {
        ERRORS.report("A datagram was dropped", String.valueOf(e.getMessage()));
      }
      return null;
    }
  }

  private void write(PeerPort peer, int word, SoftMessage message, Gid destination) {
    ShmRing.Writer writer = peer.writer;
    MemorySegment lane = writer.lane;
    long at = writer.next();
    long header = at + Layout.EXTENDED_HEADER;
    // A Q_Key with its top bit set stands for the sender's own.
    lane.set(
        JAVA_INT_UNALIGNED, at + Layout.KEY, message.key < 0 ? queuePair.queueKey() : message.key);
    lane.set(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE, message.immediate);
    lane.set(BIG_ENDIAN, header, HEADER_START | ((long) message.length << 16));
    lane.set(BIG_ENDIAN, header + 8, source.high());
    lane.set(BIG_ENDIAN, header + 16, source.low());
    lane.set(BIG_ENDIAN, header + 24, destination.high());
    lane.set(BIG_ENDIAN, header + 32, destination.low());
    message.offset = 0; // Each member of a group takes all of it.
    message.take(lane, header + RoutingHeader.BYTES, message.length);
    writer.publish(word, Layout.ends(message.remoteQueue, queuePair.number));
    peer.flush();
  }
}
