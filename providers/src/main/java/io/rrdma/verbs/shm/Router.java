package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Hands each record of one peer to the queue pair, the group or the endpoint that it names. */
final class Router {
  private static final int BYTES_PER_POLL = Layout.RING_BYTES / 4;

  private final Port port;
  private final Peer peer;
  private final RingReader reader;

  /** The lease of the last record, which the next one most likely shares. */
  private @Nullable RingLease recent;

  Router(Port port, Peer peer, RingReader reader) {
    this.port = port;
    this.peer = peer;
    this.reader = reader;
  }

  /** Routes a batch of records, of which there is at least one, and returns their bytes. */
  int take() {
    int bytes = 0;
    do {
      int word = reader.word();
      if (Layout.length(word) > Layout.MAX_PAYLOAD) {
        peer.onDamaged();
        return 1;
      }
      if (recent == null || !recent.take(word)) {
        route(word);
      }
      int recordBytes = Layout.recordBytes(word);
      reader.skip(recordBytes);
      bytes += recordBytes;
    } while (bytes < BYTES_PER_POLL && reader.hasRecord() && !peer.isClosed());
    if (!reader.isLending()) {
      peer.onReturned();
    }
    return bytes;
  }

  private void route(int word) {
    int target = (int) reader.ends();
    int source = (int) (reader.ends() >>> 32);
    SoftQueuePair queuePair = port.device.queuePair(target);
    if (Layout.type(word) < Layout.SET_UP
        && queuePair != null
        && queuePair.link() instanceof Channel channel
        && channel.comesFrom(peer, source)) {
      recent = channel.lease;
      if (recent == null || !recent.take(word)) {
        channel.receive(peer, reader.lane, reader.next(), word);
      }
    } else {
      routeOther(reader.lane, reader.next(), word, target, source);
    }
  }

  private void routeOther(MemorySegment lane, long at, int word, int target, int source) {
    switch (Layout.type(word)) {
      case Layout.SET_UP ->
          port.endpoints.onSetUp(peer, target, source, SetUp.decode(payload(lane, at, word)));
      case Layout.XRC_OPEN -> port.xrc.open(peer, target, source, payload(lane, at, word));
      case Layout.DATAGRAM -> DatagramLink.receive(port, lane, at, word, target, source);
      default -> {
        Channel channel = xrcChannel(target, source);
        if (channel != null) {
          channel.receive(peer, lane, at, word);
        } else if (Layout.type(word) < Layout.FAULT && (Layout.flags(word) & Outbound.LAST) != 0) {
          byte[] cause = {SetUp.code(Fault.NO_ANSWER)};
          peer.notify(Layout.FAULT, /* target= */ source, /* source= */ target, cause);
        }
      }
    }
  }

  private @Nullable Channel xrcChannel(int target, int source) {
    if (target >= Layout.FIRST_XRC_NUMBER) {
      return port.xrc.channel(peer, target, source);
    }
    SoftQueuePair queuePair = port.device.queuePair(target);
    return queuePair != null && queuePair.link() instanceof XrcLink link
        ? link.channel(source)
        : null;
  }

  private static byte[] payload(MemorySegment lane, long at, int word) {
    return lane.asSlice(at + Layout.EXTENDED_HEADER, Layout.length(word)).toArray(JAVA_BYTE);
  }
}
