package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.SharedRing;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an engine tells the core about one device. Override what its capabilities need. */
public class Fabric {
  final String deviceName;
  final long guid;
  final PortAttributes.LinkLayer linkLayer;
  final List<GidEntry> gids;
  final Set<Capability> capabilities;

  /**
   * Describes a device with one port, which has the number 1. On Ethernet it speaks iWARP.
   *
   * @param capabilities those that need the link's help; the core has the others itself
   */
  public Fabric(
      String deviceName,
      long guid,
      PortAttributes.LinkLayer linkLayer,
      List<GidEntry> gids,
      Set<Capability> capabilities) {
    this.deviceName = deviceName;
    this.guid = guid;
    this.linkLayer = linkLayer;
    this.gids = gids;
    this.capabilities = capabilities;
  }

  /** Whether a connection manager's links offer a {@link SharedRing} for sends of this length. */
  protected boolean sharesRing(int maxBytes) {
    return false;
  }

  /** Makes the link of a queue pair that is connected by hand. */
  protected SoftLink connect(QueuePairContext queuePair, Transition.ToReadyToReceive path) {
    throw new UnsupportedCapabilityException(deviceName, Capability.MANUAL_CONNECTION);
  }

  /** Makes the link of a {@code UD} queue pair. */
  protected SoftLink datagrams(QueuePairContext queuePair) {
    throw new UnsupportedCapabilityException(deviceName, Capability.DATAGRAMS);
  }

  /** Adds a queue pair to a multicast group that it is not in, or takes it out of one. */
  protected void setMember(Gid group, QueuePairContext queuePair, boolean member) {
    throw new UnsupportedCapabilityException(deviceName, Capability.MULTICAST);
  }

  /** As {@link io.rrdma.verbs.Device#openXrcDomain}. This alone is called without the lock. */
  protected XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    throw new UnsupportedCapabilityException(deviceName, Capability.XRC);
  }

  /** The allocation that holds this memory, if it is one that the device's peers can map. */
  protected @Nullable Allocation allocationOf(MemorySegment memory) {
    return null;
  }

  /** Notes memory that the peers of queue pairs in {@code scope} may now read. */
  protected void onReadable(int key, int scope, MemorySegment memory) {}

  /** Notes that a key which was readable is gone. No read with it may succeed after this call. */
  protected void onRevoked(int key) {}
}
