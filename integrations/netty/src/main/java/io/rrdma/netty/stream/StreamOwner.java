package io.rrdma.netty.stream;

import io.rrdma.transport.Connection;
import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;

/** What a {@link ByteStream} tells its channel, until that closes it. */
public interface StreamOwner {
  /** The server listens, but does not accept yet. The stream takes its first bytes all the same. */
  void onQueued(Connection attempt);

  /** The peer has greeted. The ports are those that the server gave. */
  void onOpen(Connection connection, int clientPort, int serverPort);

  /** The buffer is the transport's again on return. */
  void onBytes(DirectBuffer buffer, int offset, int length);

  /** No more bytes will come. */
  void onEnd();

  /** A write that had to wait may now go on, or fail. */
  void onRoom();

  /** The last call, for a stream that could not be opened or has ended abruptly. */
  void onLost(RdmaException cause);
}
