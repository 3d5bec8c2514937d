package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** Calls the application's handler. Whatever that throws ends its connection and nothing else. */
final class Callbacks {

  private final LoopConnection connection;
  final ConnectionHandler handler;

  Callbacks(LoopConnection connection, ConnectionHandler handler) {
    this.connection = connection;
    this.handler = handler;
  }

  void onWritable() {
    try {
      handler.onWritable(connection);
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  void onCompletion(long token, long result) {
    try {
      handler.onCompletion(connection, token, result);
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  void onConnected() {
    guard(() -> handler.onConnected(connection));
  }

  void onDropped(int stream, RdmaException cause) {
    guard(() -> handler.onDropped(connection, stream, cause));
  }

  void onGranted(long token, Grant grant) {
    guard(() -> handler.onGranted(connection, token, grant));
  }

  void onFailure(long token, RdmaException cause) {
    guard(() -> handler.onFailure(connection, token, cause));
  }

  void onClosed(@Nullable RdmaException cause) {
    guard(() -> handler.onClosed(connection, cause));
  }

  private void guard(Runnable call) {
    try {
      call.run();
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  void onThrown(Throwable error) {
    String id =
        connection.worker.errors.report(
            "A connection's handler threw, which ends the connection", error);
    connection.closing.abort(
        new RdmaException(
            RdmaException.Reason.HANDLER_FAILED,
            "The connection's handler threw: see error " + id + " in that end's log",
            error));
  }
}
