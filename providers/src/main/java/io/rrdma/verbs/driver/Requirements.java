package io.rrdma.verbs.driver;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.QueuePairConfig;

/** The capabilities that a queue pair needs, on any engine. */
public final class Requirements {
  private Requirements() {}

  /** Throws {@link io.rrdma.verbs.UnsupportedCapabilityException} if the device lacks one. */
  public static void check(QueuePairConfig config, Device device) {
    switch (config.type()) {
      case RC -> {}
      case UC -> device.require(Capability.UNRELIABLE_CONNECTIONS);
      case UD -> device.require(Capability.DATAGRAMS);
      case XRC_SEND -> device.require(Capability.XRC);
    }
    if (config.features().contains(QueuePairConfig.Feature.SEND_BATCHES)) {
      device.require(Capability.SEND_BATCHES);
    }
  }
}
