package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;

/**
 * A client that waits for {@link Transport#accept} or {@link #reject}. Any thread may give one of
 * the two answers, once. Without one, the client is rejected after the listener's {@code
 * connectTimeout}.
 */
public interface ConnectionRequest {
  /** The client's address, whose scheme names the engine. */
  Address remoteAddress();

  /** The address at which the client has reached the listener. */
  Address localAddress();

  /**
   * Rejects it, unless it has been answered. The client gets the cause. With the reason {@code
   * QUEUE_FULL}, which asks it to come again later, it tries no other engine.
   */
  void reject(RdmaException cause);
}
