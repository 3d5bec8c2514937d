package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.iwarp.wire.Fpdu;
import io.rrdma.verbs.iwarp.wire.Staging;
import io.rrdma.verbs.iwarp.wire.Views;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.Fabric;
import io.rrdma.verbs.soft.SoftDevice;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** What one connector's connections share, so that an idle one holds no buffer. */
final class Host {
  /** Something that the connector must close if nobody else has. */
  interface Resource {
    void close();
  }

  static final String SCHEME = "iwarp";

  /** What one write takes at most: a default window of the transport, with its headers. */
  private static final int WRITE_BYTES = 132 * 1024;

  final Driver driver;
  final DeviceScheduler scheduler;
  final SoftDevice device;
  final ErrorLog errors;
  final Staging inbound = new Staging(Fpdu.MAX_BYTES + WRITE_BYTES);
  final Views inboundViews = new Views(2);
  final Output.Shared outbound = new Output.Shared(WRITE_BYTES);

  /** For the driver's thread. */
  final Set<Resource> resources = new LinkedHashSet<>();

  int lingering;
  private boolean closed;

  Host(Driver driver, EngineOptions options, ErrorLog errors) {
    this.errors = errors;
    this.driver = driver;
    scheduler = new DeviceScheduler(driver, options.oneThread());
    // One device stands for all of the host's interfaces, since TCP does the routing.
    long guid = ThreadLocalRandom.current().nextLong();
    var abilities =
        EnumSet.of(Capability.IMMEDIATE_DATA, Capability.ATOMICS, Capability.SOLICITED_EVENTS);
    var fabric = new Fabric(SCHEME, guid, PortAttributes.LinkLayer.ETHERNET, List.of(), abilities);
    device = new SoftDevice(scheduler, fabric, options.adapterTestMode());
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    List.copyOf(resources).forEach(Resource::close);
    device.shutDown();
    driver.releaseClosedChannels();
  }
}
