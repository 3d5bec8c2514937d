package io.rrdma.transport;

import io.rrdma.transport.flow.Receiver;
import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;

/** Sends what the peer's frames say to the handler or to the closing handshake. */
final class Inbound implements Receiver {
  private final LoopConnection connection;
  private final Callbacks callbacks;
  private final ConnectionHandler handler;
  private final Tally tally;

  Inbound(LoopConnection connection) {
    this.connection = connection;
    callbacks = connection.callbacks;
    handler = callbacks.handler;
    tally = connection.worker.tally;
  }

  @Override
  public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    tally.onReceived(length);
    try {
      handler.onMessage(connection, stream, buffer, offset, length);
    } catch (Throwable e) {
      callbacks.onThrown(e);
    }
  }

  @Override
  public void onDropped(int stream, RdmaException cause) {
    tally.messagesDropped++;
    callbacks.onDropped(stream, cause);
  }

  @Override
  public void onFinish() {
    connection.closing.onFinish();
  }

  @Override
  public boolean onFinished() {
    return connection.closing.onFinished();
  }

  @Override
  public void onFault(byte[] fault) {
    connection.closing.onFault(fault);
  }
}
