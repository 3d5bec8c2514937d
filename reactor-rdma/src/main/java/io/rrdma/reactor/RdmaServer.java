package io.rrdma.reactor;

import io.rrdma.cm.Address;

/** Serves routes at an address. Its threads are daemons: wait on {@link #onClose()} to stay up. */
public interface RdmaServer extends RdmaEndpoint {
  static ServerBuilder builder() {
    return new ServerBuilder();
  }

  /** The address to connect to, with the real port if 0 was asked for. */
  Address address();
}
