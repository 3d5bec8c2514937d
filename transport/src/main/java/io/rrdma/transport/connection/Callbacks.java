package io.rrdma.transport.connection;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.flow.Receiver;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.memory.Tokens;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Calls the application's handler. Whatever that throws ends its connection and nothing else. */
final class Callbacks implements Receiver, Tokens {
  private final Connection connection;
  private final ConnectionHandler handler;
  private final Tally tally;
  private final ErrorLog errors;
  private final Consumer<RdmaException> release;

  Callbacks(
      Connection connection,
      ConnectionHandler handler,
      Tally tally,
      ErrorLog errors,
      Consumer<RdmaException> release) {
    this.connection = connection;
    this.handler = handler;
    this.tally = tally;
    this.errors = errors;
    this.release = release;
  }

  @Override
  public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    tally.onReceived(length);
    try {
      handler.onMessage(connection, stream, buffer, offset, length);
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  @Override
  public void onDropped(int stream, RdmaException cause) {
    tally.messagesDropped++;
    guard(() -> handler.onDropped(connection, stream, cause));
  }

  @Override
  public void onGranted(long token, Grant grant) {
    guard(() -> handler.onGranted(connection, token, grant));
  }

  @Override
  public void onRevoked(long token) {
    guard(() -> handler.onCompletion(connection, token, 0));
  }

  @Override
  public void onOperated(long token, long result) {
    tally.operationsCompleted++;
    try {
      handler.onCompletion(connection, token, result);
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  @Override
  public void onFailure(long token, RdmaException cause) {
    guard(() -> handler.onFailure(connection, token, cause));
  }

  @Override
  public void abort(RdmaException cause) {
    connection.abort(cause);
  }

  @Override
  public void onExposed(RdmaException cause) {
    release.accept(cause);
  }

  void onConnected() {
    guard(() -> handler.onConnected(connection));
  }

  void onWritable() {
    try {
      handler.onWritable(connection);
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  void onClosed(@Nullable RdmaException cause) {
    guard(() -> handler.onClosed(connection, cause));
  }

  /** Its lambda is an allocation, so the calls of the message path do without it. */
  private void guard(Runnable call) {
    try {
      call.run();
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  private void onThrown(Throwable error) {
    String id = errors.report("A connection's handler threw, which ends the connection", error);
    abort(
        new RdmaException(
            RdmaException.Reason.HANDLER_FAILED,
            "The connection's handler threw: see error " + id + " in that end's log",
            error));
  }
}
