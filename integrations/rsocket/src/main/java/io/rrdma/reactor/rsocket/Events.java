package io.rrdma.reactor.rsocket;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Listener;
import io.rrdma.verbs.RdmaException;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Gives each established connection a {@link FrameConnection}, and passes its events on. */
record Events(
    RSocketOptions options,
    boolean client,
    Consumer<FrameConnection> onOpened,
    Consumer<RdmaException> onFailed)
    implements ConnectionHandler {

  @Override
  public void onConnected(Connection connection) {
    FrameConnection frames = new FrameConnection(connection, options, client);
    connection.attach(frames);
    onOpened.accept(frames);
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    if (connection.attachment() instanceof FrameConnection frames) {
      frames.onMessage(buffer, offset, length);
    }
  }

  @Override
  public void onListenerFailed(Listener listener, RdmaException cause) {
    onFailed.accept(cause);
  }

  @Override
  public void onWritable(Connection connection) {
    if (connection.attachment() instanceof FrameConnection frames) {
      frames.advance();
    }
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    if (connection.attachment() instanceof FrameConnection frames) {
      frames.onClosed(cause);
    } else if (client) {
      onFailed.accept(
          cause != null
              ? cause
              : new RdmaException(
                  RdmaException.Reason.CLOSED,
                  "The connection to "
                      + connection.remoteAddress()
                      + " was closed before it was established"));
    }
  }
}
