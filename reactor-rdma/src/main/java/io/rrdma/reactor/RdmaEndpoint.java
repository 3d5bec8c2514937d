package io.rrdma.reactor;

import io.rrdma.transport.Transport;
import reactor.core.publisher.Mono;

/** What a server and a client have in common. Any thread may call. */
public interface RdmaEndpoint extends AutoCloseable {
  /**
   * The transport, for its regions and its counters. Unless it was given to the builder, its
   * connections and regions are this endpoint's alone, though its loops may be shared.
   */
  Transport transport();

  /** A recent value of a counter. */
  long count(CallCounter counter);

  /** The state of each connection, for people. It works while a loop is stuck. */
  String dump();

  /**
   * On subscription, takes no new work, lets the open calls finish and then closes. A server frees
   * its address and tells its clients to go elsewhere. Calls that outlast the setting {@code
   * drainTimeout} fail. Cancelling does not undo it.
   */
  Mono<Void> drain();

  /**
   * Completes once this is closed. Fails if it had to close itself, because a server lost its
   * address or the loop could not go on.
   */
  Mono<Void> onClose();

  /**
   * Fails the open calls and ends the connections. If the transport is this one's own, it also ends
   * that, with its regions and any loop that nothing else uses, and waits for it, unless the caller
   * is a non-blocking thread.
   */
  @Override
  void close();
}
