package io.rrdma.reactor;

import io.rrdma.transport.RemoteRegion;
import reactor.core.publisher.Mono;

/**
 * A range that a peer can reach, until it is revoked or the connection ends. Any thread may call.
 */
public interface PeerGrant {
  /** What the peer needs, to be sent in a message. */
  RemoteRegion remote();

  /** Completes once the peer can neither read nor change the range. Cancelling does not undo it. */
  Mono<Void> revoke();
}
