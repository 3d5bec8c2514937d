package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.UnsupportedCapabilityException;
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
}
