package io.rrdma.spark.serve;

import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Listener;
import io.rrdma.verbs.RdmaException;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** The listener's handler, which gives each connection a {@link ServedPeer}. */
public final class ShuffleServer implements ConnectionHandler {
  private final ShuffleCommons commons;
  private final ShuffleFiles files;
  private final String executorId;

  public ShuffleServer(ShuffleCommons commons, ShuffleFiles files, String executorId) {
    this.commons = commons;
    this.files = files;
    this.executorId = executorId;
  }

  @Override
  public void onConnected(Connection connection) {
    ServedPeer peer = new ServedPeer(commons, files, executorId, connection);
    connection.attach(peer);
    commons.figures().add(Figure.CONNECTIONS, 1);
    peer.challenge();
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    peer(connection).onMessage(new RecordReader(buffer, offset, length));
  }

  @Override
  public void onWritable(Connection connection) {
    peer(connection).onWritable();
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    peer(connection).grants.onGranted(token, grant);
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    peer(connection).grants.onRevoked(token);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    peer(connection).grants.onFailure(token, cause);
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    peer(connection).onClosed();
    commons.figures().add(Figure.CONNECTIONS, -1);
  }

  /**
   * An executor that cannot serve its output would fail stage after stage. Spark's handler of
   * uncaught exceptions ends it, and Spark starts another.
   */
  @Override
  public void onListenerFailed(Listener listener, RdmaException cause) {
    commons
        .workers()
        .execute(
            () -> {
              throw cause;
            });
  }

  private static ServedPeer peer(Connection connection) {
    return (ServedPeer) Objects.requireNonNull(connection.attachment());
  }
}
