package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.lang.foreign.MemorySegment;

/** Hands each inbound record to the queue pair or the endpoint that it names. */
final class Router {
  private final Port port;

  Router(Port port) {
    this.port = port;
  }

  void route(Peer peer, MemorySegment lane, long at, int word) {
    int target = lane.get(JAVA_INT_UNALIGNED, at + Layout.TARGET);
    int source = lane.get(JAVA_INT_UNALIGNED, at + Layout.SOURCE);
    int type = Layout.type(word);
    if (type == Layout.SET_UP) {
      MemorySegment payload = lane.asSlice(at + Layout.EXTENDED_HEADER, Layout.length(word));
      port.endpoints.onSetUp(peer, target, source, SetUp.decode(payload.toArray(JAVA_BYTE)));
      return;
    }
    SoftQueuePair queuePair = port.device.queuePair(target);
    if (queuePair != null
        && queuePair.link() instanceof Channel channel
        && channel.comesFrom(peer, source)) {
      channel.receive(peer, lane, at, word);
    } else if (type < Layout.FAULT && (Layout.flags(word) & Outbound.LAST) != 0) {
      peer.notify(
          Layout.FAULT,
          /* target= */ source,
          /* source= */ target,
          new byte[] {SetUp.code(Fault.NO_ANSWER)});
    }
  }
}
