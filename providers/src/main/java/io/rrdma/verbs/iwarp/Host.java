package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.iwarp.wire.Fpdu;
import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Staging;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.SoftDevice;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one connector's connections share, so that an idle one holds no buffer. */
final class Host {
  /** Something that the connector must close if nobody else has. */
  interface Resource {
    void close();
  }

  /** What one write takes at most: a default window of the transport, with its headers. */
  private static final int WRITE_BYTES = 132 * 1024;

  final Driver driver;
  final SoftDevice device;
  final ErrorLog errors = new ErrorLog(IwarpEngine.class);
  final Staging inbound = new Staging(Fpdu.MAX_BYTES + WRITE_BYTES);
  final FpduWriter outbound = new FpduWriter(new Staging(WRITE_BYTES));

  /** For the driver's thread. */
  final Set<Resource> resources = new LinkedHashSet<>();

  /** Whose bytes are in {@link #outbound}. */
  @Nullable Output outboundOwner;

  int lingering;
  private boolean closed;

  Host(Driver driver, EngineOptions options) {
    this.driver = driver;
    device = new SoftDevice(driver, options, new IwarpFabric());
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    List.copyOf(resources).forEach(Resource::close);
    device.destroy();
    driver.releaseClosedChannels();
  }
}
