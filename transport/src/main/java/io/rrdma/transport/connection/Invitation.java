package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A connection that the application has accepted, while its request is on the way to its loop. Any
 * thread may make one, and the rest is for that loop.
 */
public final class Invitation {
  private final LoopConnection connection;
  private final Lifecycle life;

  /** {@code bare} is whether the listener's address is. */
  public Invitation(Home home, Tls tls, ConnectionHandler handler, Address peer, boolean bare) {
    connection = new LoopConnection(home, tls, handler, peer, true);
    life = connection.life;
    life.invite();
    life.onCalled(bare);
  }

  public Connection connection() {
    return connection;
  }

  /** Takes a place on the loop and starts the deadline. Returns null, or why there is no place. */
  public @Nullable RdmaException open() {
    return life.awaitRequest();
  }

  public boolean isOpen() {
    return life.phase() == Phase.OPENING;
  }

  /** Answers the request, which came to the listener with this id. */
  public void accept(CmEvent.ConnectRequest request, UUID listenerId) {
    life.accept(request, listenerId);
  }

  /** Ends it, because its request has failed. */
  public void onClientGone() {
    connection.abort(Causes.lost(life.remote(), false));
  }
}
