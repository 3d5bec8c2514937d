package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.ibv.IbvDevice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the device and the port that an id uses, and keeps the devices open. Its calls block, and
 * any thread may make them.
 *
 * <p>librdmacm's own contexts are shared by the whole process, and it closes them when it sees fit.
 * So each is matched with a context of ours: queue-pair numbers hold for the whole device.
 */
final class PathFinder implements AutoCloseable {
  record Path(IbvDevice device, int port, InetSocketAddress local) {}

  /**
   * Becomes 537 ms. Seven retries then outlast a pause of 4 s, and a lost last packet does not cost
   * the 2.1 s that older kernels choose.
   */
  private static final Duration ROCE_ACK_TIMEOUT = Duration.ofMillis(500);

  private final Supplier<EventChannel> channel;
  private final Map<IbvDevice.Identity, IbvDevice> devices = new HashMap<>();
  private boolean closed;

  PathFinder(Supplier<EventChannel> channel) {
    this.channel = channel;
  }

  KernelId newId() {
    return channel.get().newId();
  }

  /** The first step toward a listener. {@code ADDR_RESOLVED} follows. */
  void resolveAddress(KernelId id, @Nullable InetAddress source, InetSocketAddress remote) {
    InetAddress host = remote.getAddress();
    id.resolveAddress(
            source == null || source.isLoopbackAddress() ? null : new InetSocketAddress(source, 0),
            host.isLoopbackAddress() || host.isAnyLocalAddress()
                ? LoopbackRules.destination(remote, this::isActive)
                : remote)
        .check(errno -> CmFailures.cannotResolve(remote, errno));
  }

  /** The second step. {@code ROUTE_RESOLVED} follows, and may come before this returns. */
  void resolveRoute(KernelId id, Path path, InetSocketAddress remote, Traffic traffic) {
    PortAttributes port = path.device.port(path.port);
    if (port.state() != PortAttributes.State.ACTIVE) {
      throw CmFailures.portDown(path.device, port);
    }
    // Before the route, since on RoCE the time-out that the request proposes is taken from it.
    if (!setAckTimeout(id, traffic) && port.linkLayer() == PortAttributes.LinkLayer.ETHERNET) {
      var _ = id.setAckTimeout(ROCE_ACK_TIMEOUT); // A kernel without the option keeps its own.
    }
    id.resolveRoute().check(errno -> CmFailures.cannotResolve(remote, errno));
  }

  /** Returns false if none was asked for. */
  static boolean setAckTimeout(KernelId id, Traffic traffic) {
    Duration asked = traffic.ackTimeout();
    if (asked != null) {
      id.setAckTimeout(asked).check("set the ACK time-out, which needs Linux 5.1");
    }
    return asked != null;
  }

  Path pathOf(KernelId id) {
    return new Path(id.withContext(this::beside), id.port(), id.local());
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    devices.values().forEach(IbvDevice::destroy);
  }

  private boolean isActive(InetAddress address) {
    try (KernelId probe = newId()) {
      return probe.bind(new InetSocketAddress(address, 0)).error() == 0
          && probe.hasDevice()
          && pathOf(probe).device.port(probe.port()).state() == PortAttributes.State.ACTIVE;
    }
  }

  private synchronized IbvDevice beside(long context) {
    if (context == 0) {
      throw CmFailures.removed();
    }
    if (closed) {
      throw CmFailures.closed();
    }
    return devices.computeIfAbsent(
        IbvDevice.Identity.of(context), _ -> IbvDevice.openBeside(context));
  }
}
