package io.rrdma.verbs.shm;

import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.SoftQueuePair;
import io.rrdma.verbs.soft.SoftSharedQueue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A port's XRC queues, and for each sender that uses one, the hidden queue pair that serves it. */
final class XrcTargets {
  private record Route(Peer peer, int queue, int sender) {}

  final Set<ShmXrcDomain> domains = ConcurrentHashMap.newKeySet();
  private final Port port;
  private final Map<Integer, SoftSharedQueue> queues = new HashMap<>();
  private final Map<Route, Channel> channels = new HashMap<>();

  XrcTargets(Port port) {
    this.port = port;
  }

  void add(SoftSharedQueue queue) {
    queues.put(queue.number(), queue);
  }

  /** Forgets a queue, and closes its targets. A sender finds out at its next request. */
  SoftSharedQueue remove(int number) {
    for (Route route : List.copyOf(channels.keySet())) {
      if (route.queue == number) {
        closeTarget(route);
      }
    }
    return Objects.requireNonNull(queues.remove(number));
  }

  @Nullable Channel channel(Peer peer, int queue, int sender) {
    Channel channel = channels.get(new Route(peer, queue, sender));
    return channel == null || channel.queuePair.link() == null ? null : channel;
  }

  void open(Peer peer, int number, int sender, byte[] payload) {
    SoftSharedQueue queue = queues.get(number);
    if (queue == null) {
      return;
    }
    Route route = new Route(peer, number, sender);
    closeTarget(route);
    ByteBuffer terms = ByteBuffer.wrap(payload).order(ByteOrder.nativeOrder());
    SoftQueuePair target =
        queue.createTarget(
            terms.getInt(XrcReceiver.NUMBER), XrcReceiver.access(terms.getInt(XrcReceiver.RIGHTS)));
    var ends =
        new Channel.Ends(
            number, sender, Channel.UNKNOWN_SCOPE, terms.getInt(XrcReceiver.RNR_TIMER));
    Channel channel = new Channel(peer, target, ends, new TargetOwner(route));
    target.establish(channel, 0, terms.getInt(XrcReceiver.RESOURCES), 0);
    peer.channels.add(channel);
    channels.put(route, channel);
  }

  /** Closes the domains that were left open. Without the lock. */
  void close() {
    domains.forEach(ShmXrcDomain::destroy);
  }

  private void closeTarget(Route route) {
    Channel channel = channels.remove(route);
    if (channel != null) {
      channel.queuePair.close();
    }
  }

  private final class TargetOwner implements Channel.Owner {
    private final Route route;

    TargetOwner(Route route) {
      this.route = route;
    }

    @Override
    public void onStopped(@Nullable Fault fault) {
      Channel channel = channels.get(route);
      if (channel == null) {
        return;
      } else if (fault != null) {
        channel.tell(Layout.FAULT, SetUp.code(fault));
      }
      // Later, because the queue pair is in the middle of an operation.
      port.device.later(
          0,
          () -> {
            if (channels.remove(route, channel)) {
              channel.queuePair.close();
            }
          });
    }

    @Override
    public void onPeerGone(Channel channel) {
      channel.queuePair.fail(null);
    }
  }
}
