package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.Link;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A {@code UD} queue pair's way to any port. A record's payload starts with the routing header. */
final class DatagramLink implements Link {
  private static final ValueLayout.OfLong BIG_ENDIAN =
      JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

  /** IP version 6, InfiniBand's next header and a hop limit of 1, around the payload's length. */
  private static final long HEADER_START = 0x6000_0000_0000_1b01L;

  private static final ErrorLog ERRORS = new ErrorLog(DatagramLink.class);

  private final Port port;
  private final SoftQueuePair queuePair;
  private final MemorySegment packet = RawMemory.allocate(RoutingHeader.BYTES + SoftDevice.MTU);
  private final Runnable onRoom;

  DatagramLink(Port port, SoftQueuePair queuePair) {
    this.port = port;
    this.queuePair = queuePair;
    onRoom = queuePair::resume;
  }

  static void receive(Port port, MemorySegment lane, long at, int word, int target, int source) {
    if (target == AddressHandle.MULTICAST_QUEUE_PAIR) {
      Gid group = RoutingHeader.read(lane, at + Layout.EXTENDED_HEADER).destination();
      port.groups.members(group).forEach(member -> place(member, lane, at, word, source));
    } else {
      place(port.device.queuePair(target), lane, at, word, source);
    }
  }

  /** Waits for room at a single destination, but drops a group's copy for a member that lags. */
  @Override
  public boolean send(Outbound message) {
    Gid destination = message.destination();
    int flags = message.flags() | Outbound.LAST;
    int word = Layout.word(Layout.DATAGRAM, flags, RoutingHeader.BYTES + message.length());
    if (destination.isMulticast()) {
      pack(message, destination);
      for (PortAddress member : port.groups.ports(destination)) {
        Peer peer = reach(member);
        if (peer != null && hasRoom(peer, word)) {
          write(peer, word, message);
        }
      }
      return true;
    }
    Peer peer = reach(PortAddress.of(destination));
    if (peer != null && !hasRoom(peer, word)) {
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
  public void stop(@Nullable Fault fault) {}

  private static void place(
      @Nullable SoftQueuePair receiver, MemorySegment lane, long at, int word, int source) {
    if (receiver != null) {
      int key = lane.get(JAVA_INT_UNALIGNED, at + Layout.KEY);
      int immediate = lane.get(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE);
      receiver
          .inbound()
          .datagram(
              key,
              source,
              lane,
              at + Layout.EXTENDED_HEADER,
              Layout.length(word),
              Layout.flags(word),
              immediate);
    }
  }

  private static boolean hasRoom(Peer peer, int word) {
    return !peer.congested && peer.writer.hasRoom(Layout.recordBytes(word));
  }

  private @Nullable Peer reach(PortAddress address) {
    try {
      return port.peer(address);
    } catch (RdmaException e) {
      if (e.reason() != Reason.UNREACHABLE) {
        ERRORS.report("A datagram was dropped", String.valueOf(e.getMessage()));
      }
      return null;
    }
  }

  private void pack(Outbound message, Gid destination) {
    Gid source = port.address.gid();
    packet.set(BIG_ENDIAN, 0, HEADER_START | ((long) message.length() << 16));
    packet.set(BIG_ENDIAN, 8, source.high());
    packet.set(BIG_ENDIAN, 16, source.low());
    packet.set(BIG_ENDIAN, 24, destination.high());
    packet.set(BIG_ENDIAN, 32, destination.low());
    message.take(packet, RoutingHeader.BYTES, message.length());
  }

  private void write(Peer peer, int word, Outbound message) {
    RingWriter writer = peer.writer;
    long at = writer.next();
    // A Q_Key with its top bit set stands for the sender's own.
    writer.lane.set(
        JAVA_INT_UNALIGNED,
        at + Layout.KEY,
        message.key() < 0 ? queuePair.queueKey() : message.key());
    writer.lane.set(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE, message.immediate());
    MemorySegment.copy(packet, 0, writer.lane, at + Layout.EXTENDED_HEADER, Layout.length(word));
    writer.publish(word, message.remoteQueue(), queuePair.number());
    peer.flush();
  }
}
