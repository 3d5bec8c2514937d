package io.rrdma.reactor;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Listener;
import io.rrdma.verbs.RdmaException;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Gives each of an endpoint's connections a session, and passes on what happens to it. */
final class SessionEvents implements ConnectionHandler {
  private final Endpoint endpoint;

  SessionEvents(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  @Override
  public void onConnected(Connection connection) {
    if (!endpoint.shutdown.tryHold()) {
      connection.abort(Errors.closed(endpoint.role()));
      return;
    }
    Session session;
    try {
      connection.allowHeadroom();
      session = new Session(endpoint, connection, endpoint instanceof RdmaClient);
    } catch (RuntimeException | Error e) {
      endpoint.shutdown.release();
      throw e;
    }
    connection.attach(session);
    endpoint.add(session);
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    session(connection).onMessage(stream, buffer, offset, length);
  }

  @Override
  public void onWritable(Connection connection) {
    Session session = session(connection);
    session.memory.onWritable();
    session.outbox.onWritable();
  }

  @Override
  public void onDropped(Connection connection, int stream, RdmaException cause) {
    session(connection).onDropped(stream, cause);
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    session(connection).memory.onGranted(token, grant);
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    session(connection).memory.onCompletion(token, result);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    session(connection).memory.onFailure(token, cause);
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    if (connection.attachment() instanceof Session session) {
      try {
        session.onClosed(cause);
      } finally {
        endpoint.remove(session);
      }
    } else {
      endpoint.onConnectFailed(connection, cause);
    }
  }

  @Override
  public void onListenerFailed(Listener listener, RdmaException cause) {
    endpoint.shutdown.fail(cause);
  }

  private static Session session(Connection connection) {
    return (Session) Objects.requireNonNull(connection.attachment());
  }
}
