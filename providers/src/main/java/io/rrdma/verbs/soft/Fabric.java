package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.engine.SharedRing;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an engine tells the core about one device. */
public interface Fabric {
  String deviceName();

  long guid();

  boolean iwarp();

  /** Asked about the capabilities that need the link's help. The core has the others itself. */
  boolean supports(Capability capability);

  /** The device's only port, which has the number 1. */
  PortAttributes port();

  List<GidEntry> gids();

  /** Whether a connection manager's links offer a {@link SharedRing} for sends of this length. */
  default boolean sharesRing(int maxBytes) {
    return false;
  }

  /** Makes the link of a queue pair that is connected by hand. */
  default Link connect(SoftQueuePair queuePair, Transition.ToReadyToReceive path) {
    throw new UnsupportedCapabilityException(deviceName(), Capability.MANUAL_CONNECTION);
  }

  /** Makes the link of a {@code UD} queue pair. */
  default Link datagrams(SoftQueuePair queuePair) {
    throw new UnsupportedCapabilityException(deviceName(), Capability.DATAGRAMS);
  }

  /** Adds a queue pair to a multicast group that it is not in, or takes it out of one. */
  default void setMember(Gid group, SoftQueuePair queuePair, boolean member) {
    throw new UnsupportedCapabilityException(deviceName(), Capability.MULTICAST);
  }

  /** As {@link io.rrdma.verbs.Device#openXrcDomain}. This alone is called without the lock. */
  default XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    throw new UnsupportedCapabilityException(deviceName(), Capability.XRC);
  }

  /** Notes memory that the peers of queue pairs in {@code scope} may now read. */
  default void onReadable(int key, int scope, MemorySegment memory) {}

  /** Notes that a key which was readable is gone. No read with it may succeed after this call. */
  default void onRevoked(int key) {}
}
