package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.settings.Setting;
import java.util.List;

/** Serves routes at an address. Its threads are daemons: wait on {@link #onClose()} to stay up. */
public interface RdmaServer extends RdmaEndpoint {
  static ServerBuilder builder() {
    return new ServerBuilder();
  }

  /** The settings under {@code rrdma.server.}, for a framework that maps its own onto them. */
  static List<Setting<?>> settings() {
    return EndpointSettings.SERVER;
  }

  /** The address to connect to, with the real port if 0 was asked for. */
  Address address();
}
