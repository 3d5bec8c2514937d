package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;

/**
 * A client that waits to be accepted or rejected. Any thread may give one of the two answers, once.
 * Without one, the client is rejected after the listener's {@code connectTimeout}.
 */
public interface ConnectionRequest {
  /** The client's address, whose scheme names the engine. */
  Address remoteAddress();

  /** The address at which the client has reached the listener. */
  Address localAddress();

  /**
   * Accepts it on the {@linkplain Transport#nextLoop next loop} of a transport, which must have the
   * listener's shm settings. The listener's TLS applies. The handler gets {@code onConnected}, or
   * else {@code onClosed} with the cause.
   *
   * @throws RdmaException if that transport is closed
   * @throws IllegalStateException if the request has been answered
   */
  Connection accept(Transport transport, ConnectionHandler handler);

  /**
   * Rejects it, unless it has been answered. The client gets the cause. With the reason {@code
   * QUEUE_FULL}, which asks it to come again later, it tries no other engine.
   */
  void reject(RdmaException cause);
}
