package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftLimits;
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
  private final MemorySegment packet = RawMemory.allocate(RoutingHeader.BYTES + SoftLimits.MTU);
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
      pack(message, destination);
      for (PortAddress member : groups.ports(destination)) {
        PeerPort peer = reach(member);
        if (peer != null && peer.hasRoom(word)) {
          write(peer, word, message);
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
      pack(message, destination);
      write(peer, word, message);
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
      receiver.inlet.datagram(
          key,
          source,
          lane,
          at + Layout.EXTENDED_HEADER,
          Layout.length(word),
          Layout.flags(word),
          immediate);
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

  private void pack(SoftMessage message, Gid destination) {
    packet.set(BIG_ENDIAN, 0, HEADER_START | ((long) message.length << 16));
    packet.set(BIG_ENDIAN, 8, source.high());
    packet.set(BIG_ENDIAN, 16, source.low());
    packet.set(BIG_ENDIAN, 24, destination.high());
    packet.set(BIG_ENDIAN, 32, destination.low());
    message.take(packet, RoutingHeader.BYTES, message.length);
  }

  private void write(PeerPort peer, int word, SoftMessage message) {
    ShmRing.Writer writer = peer.writer;
    long at = writer.next();
    // A Q_Key with its top bit set stands for the sender's own.
    writer.lane.set(
        JAVA_INT_UNALIGNED, at + Layout.KEY, message.key < 0 ? queuePair.queueKey() : message.key);
    writer.lane.set(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE, message.immediate);
    MemorySegment.copy(packet, 0, writer.lane, at + Layout.EXTENDED_HEADER, Layout.length(word));
    writer.publish(word, Layout.ends(message.remoteQueue, queuePair.number));
    peer.flush();
  }
}
