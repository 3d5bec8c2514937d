package io.rrdma.verbs.shm;

import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftFault;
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
  private record Route(PeerPort peer, int queue, int sender) {}

  final Set<ShmXrcDomain> domains = ConcurrentHashMap.newKeySet();
  private final DeviceScheduler scheduler;
  private final SoftDevice device;
  private final Map<Integer, SoftSharedQueue> queues = new HashMap<>();
  private final Map<Route, Target> targets = new HashMap<>();

  XrcTargets(DeviceScheduler scheduler, SoftDevice device) {
    this.scheduler = scheduler;
    this.device = device;
  }

  /** Creates a queue. Takes the lock. */
  SoftSharedQueue add(
      ProtectionDomain domain, int depth, int maxSegments, SoftSharedQueue.Xrc xrc) {
    SoftSharedQueue queue = SoftSharedQueue.create(device, domain, depth, maxSegments, xrc);
    scheduler.locked(() -> queues.put(queue.number(), queue));
    return queue;
  }

  /** Forgets a queue, and closes its targets. A sender finds out at its next request. */
  SoftSharedQueue remove(int number) {
    for (Target target : List.copyOf(targets.values())) {
      if (target.route.queue == number) {
        target.close();
      }
    }
    return Objects.requireNonNull(queues.remove(number));
  }

  void open(PeerPort peer, int number, int sender, byte[] payload) {
    SoftSharedQueue queue = queues.get(number);
    if (queue == null) {
      return;
    }
    Route route = new Route(peer, number, sender);
    Target earlier = targets.get(route);
    if (earlier != null) {
      earlier.close();
    }
    targets.put(
        route, new Target(route, queue, ByteBuffer.wrap(payload).order(ByteOrder.nativeOrder())));
  }

  /** Closes the domains that were left open. Without the lock. */
  void close() {
    domains.forEach(ShmXrcDomain::destroy);
  }

  private final class Target implements ShmLink.Owner {
    private final Route route;
    private final SoftQueuePair queuePair;
    private final QueuePairContext context;
    private final ShmLink link;

    Target(Route route, SoftSharedQueue queue, ByteBuffer terms) {
      this.route = route;
      var access = XrcReceiver.access(terms.getInt(XrcReceiver.RIGHTS));
      queuePair = queue.createTarget(terms.getInt(XrcReceiver.NUMBER), access);
      context = queuePair.context;
      int rnrTimer = terms.getInt(XrcReceiver.RNR_TIMER);
      var ends = new ShmLink.Ends(route.queue, route.sender, ShmLink.UNKNOWN_SCOPE, rnrTimer);
      link = new ShmLink(route.peer, context, ends, this);
      context.establish(link, 0, terms.getInt(XrcReceiver.RESOURCES), 0);
    }

    void close() {
      targets.remove(route, this);
      queuePair.close();
    }

    @Override
    public void onStopped(@Nullable SoftFault fault) {
      if (fault != null) {
        link.tell(Layout.FAULT, SetUp.code(fault));
      }
      scheduler.later(0, this::close); // The queue pair is in the middle of an operation.
    }

    @Override
    public void onPeerGone(ShmLink gone) {
      context.fail(null);
    }
  }
}
