package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ibv.IbvDevice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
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

  private final EventChannel channel;
  private final Map<IbvDevice.Identity, IbvDevice> devices = new HashMap<>();
  private boolean closed;

  PathFinder(EventChannel channel) {
    this.channel = channel;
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
  void resolveRoute(KernelId id, Path path, InetSocketAddress remote) {
    PortAttributes port = path.device.port(path.port);
    if (port.state() != PortAttributes.State.ACTIVE) {
      throw CmFailures.portDown(path.device, port);
    }
    id.resolveRoute().check(errno -> CmFailures.cannotResolve(remote, errno));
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
    try (KernelId probe = channel.newId()) {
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
      throw new RdmaException(RdmaException.Reason.CLOSED, "The connection manager is closed");
    }
    return devices.computeIfAbsent(
        IbvDevice.Identity.of(context), _ -> IbvDevice.openBeside(context));
  }
}
