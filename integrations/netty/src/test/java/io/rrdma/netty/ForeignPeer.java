package io.rrdma.netty;

import io.rrdma.testing.Await;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A client that is no channel. It sends its first message on stream 0, the next on 1, and so on.
 */
final class ForeignPeer implements ConnectionHandler {
  private final byte[][] messages;
  private final CompletableFuture<RdmaException> end = new CompletableFuture<>();

  private ForeignPeer(byte[][] messages) {
    this.messages = messages;
  }

  /** Returns why the server ended the connection. */
  static RdmaException send(Transport transport, ChannelRig server, byte[]... messages) {
    ForeignPeer peer = new ForeignPeer(messages);
    transport.connect(server.addressText(), peer);
    Await.until("the end", peer.end::isDone);
    return peer.end.join();
  }

  @Override
  public void onConnected(Connection connection) {
    for (int i = 0; i < messages.length; i++) {
      connection.offer(i, new UnsafeBuffer(messages[i]), 0, messages[i].length);
    }
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {}

  @Override
  public void onClosed(Connection connection, RdmaException cause) {
    end.complete(cause);
  }
}
