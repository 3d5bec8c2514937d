package io.rrdma.verbs.engine;

import java.net.InetSocketAddress;

/** An address without its scheme, checked and with any host name resolved. */
public sealed interface Location {
  /** A name on this host. */
  record Named(String name) implements Location {}

  /** An IP address and a port. */
  record Socket(InetSocketAddress address) implements Location {}
}
