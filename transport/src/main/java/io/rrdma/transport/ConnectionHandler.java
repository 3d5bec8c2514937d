package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What happens on a connection. Calls come on its loop's thread, never from inside a call to the
 * connection, and must not block. An exception ends that connection.
 */
@FunctionalInterface
public interface ConnectionHandler {
  /** The connection is established. This comes before any message. */
  default void onConnected(Connection connection) {}

  /** A whole message. The buffer is the transport's again on return, and must not be changed. */
  void onMessage(Connection connection, int stream, DirectBuffer buffer, int offset, int length);

  /** Something that was back-pressured may now be accepted. */
  default void onWritable(Connection connection) {}

  /**
   * A large message is lost because the loop has no room to reassemble it. By default this ends the
   * connection, so that both ends learn of the loss.
   */
  default void onDropped(Connection connection, int stream, RdmaException cause) {
    connection.abort(cause);
  }

  /** A grant is ready to be sent to the peer. */
  default void onGranted(Connection connection, long token, Grant grant) {}

  /**
   * An operation or a revocation has completed.
   *
   * @param result the bytes read or written, the old value of an atomic, or 0 for a revocation
   */
  default void onCompletion(Connection connection, long token, long result) {}

  /**
   * An operation or a grant has failed, and its local memory is the application's again. If a
   * revocation has failed, the connection ends, and the range is the peer's until {@link
   * #onClosed}.
   */
  default void onFailure(Connection connection, long token, RdmaException cause) {}

  /**
   * The last call. Every token has come back and every grant is revoked. A listener's handler gets
   * it only for connections that it saw in {@link #onConnected}.
   *
   * @param cause null if the connection closed in good order, with every message delivered
   */
  default void onClosed(Connection connection, @Nullable RdmaException cause) {}

  /**
   * The listener that has this handler has closed itself, because it lost its address or its loop
   * cannot go on. The cause is logged as well.
   */
  default void onListenerFailed(Listener listener, RdmaException cause) {}
}
