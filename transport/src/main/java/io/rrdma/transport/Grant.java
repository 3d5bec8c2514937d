package io.rrdma.transport;

/** A range that a peer can reach, until it is revoked or its connection ends. */
public interface Grant {
  /** What the peer needs, to be sent in a message. */
  RemoteRegion remote();

  /**
   * Starts to withdraw the grant, on the connection's loop. Once the token has come back in {@link
   * ConnectionHandler#onCompletion}, the peer can neither read nor change the range. It never waits
   * for the peer, whose later use of the grant ends the connection.
   *
   * @return false if it is being revoked or was revoked already, so that this token will not come
   */
  boolean revoke(long token);
}
