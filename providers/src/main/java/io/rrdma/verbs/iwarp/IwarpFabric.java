package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.soft.Fabric;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** One device stands for all of the host's interfaces, since TCP does the routing. */
final class IwarpFabric implements Fabric {
  private final long guid = ThreadLocalRandom.current().nextLong();

  @Override
  public String deviceName() {
    return IwarpEngine.SCHEME;
  }

  @Override
  public long guid() {
    return guid;
  }

  @Override
  public boolean iwarp() {
    return true;
  }

  @Override
  public boolean supports(Capability capability) {
    return capability == Capability.IMMEDIATE_DATA
        || capability == Capability.ATOMICS
        || capability == Capability.SOLICITED_EVENTS;
  }

  @Override
  public PortAttributes port() {
    return new PortAttributes(
        1, PortAttributes.State.ACTIVE, PortAttributes.LinkLayer.ETHERNET, 4096, 0);
  }

  @Override
  public List<GidEntry> gids() {
    return List.of();
  }
}
