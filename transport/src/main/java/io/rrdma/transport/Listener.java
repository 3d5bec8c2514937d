package io.rrdma.transport;

import io.rrdma.cm.Address;

/** A bound address. Any thread may call. */
public interface Listener extends AutoCloseable {
  /** The address to connect to, with the real port if 0 was asked for. */
  Address address();

  /**
   * Frees the address. Connections that were accepted live on. Off the transport's threads, this
   * waits until the address is free.
   */
  @Override
  void close();
}
