package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.UnsupportedCapabilityException;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** What an engine tells the core about one device. */
public interface Fabric {
  String deviceName();

  long guid();

  boolean iwarp();

  boolean supports(Capability capability);

  /** The device's only port, which has the number 1. */
  PortAttributes port();

  List<GidEntry> gids();

  /** Makes the link of a queue pair that is connected by hand. */
  default Link connect(SoftQueuePair queuePair, Transition.ToReadyToReceive path) {
    throw new UnsupportedCapabilityException(deviceName(), Capability.MANUAL_CONNECTION);
  }

  /** Notes memory that the peers of queue pairs in {@code scope} may now read. */
  default void onReadable(int key, int scope, MemorySegment memory) {}

  /** Notes that a key which was readable is gone. No read with it may succeed after this call. */
  default void onRevoked(int key) {}
}
