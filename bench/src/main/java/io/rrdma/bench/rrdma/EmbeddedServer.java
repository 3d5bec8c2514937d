package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.PolledServer;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Json;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Does the job that a client names in its first message, for one client at a time. */
final class EmbeddedServer implements ConnectionHandler {
  private static final Duration NAP = Duration.ofMillis(100);

  private final Transport transport;
  private @Nullable Connection client;
  private @Nullable PolledServer echoes;
  private @Nullable Region region;

  EmbeddedServer(Transport transport) {
    this.transport = transport;
  }

  void turn() {
    if (echoes != null) {
      echoes.turn();
    } else if (client != null) {
      transport.poll();
    } else {
      transport.poll(NAP);
    }
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    if (stream == ConnectionWire.CONTROL) {
      start(
          connection,
          Json.GSON.fromJson(buffer.getStringWithoutLengthUtf8(offset, length), Job.class));
    } else if (connection.equals(client) && echoes != null) {
      echoes.onMessage(buffer, offset, length);
    } else {
      throw new IllegalStateException(
          "This is 'rrdma bench server --api embedded': use 'rrdma bench' with the same --api");
    }
  }

  private void start(Connection connection, Job job) {
    if (client != null) {
      throw new IllegalStateException(
          "The server is measuring with another client: try again later");
    }
    client = connection;
    if (job.workload() == Workload.READ || job.workload() == Workload.WRITE) {
      long length = (long) job.size() * job.depth();
      region = transport.allocate(length);
      new Payload(job.size())
          .write(new UnsafeBuffer(region.memory().asByteBuffer()), 0, OneSidedClient.READ_NUMBER);
      region.grant(connection, 0, length, Access.READ_WRITE, 0);
    } else {
      echoes = new PolledServer(job, _ -> new ConnectionWire(transport, connection, job));
    }
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    UnsafeBuffer message = new UnsafeBuffer(new byte[RemoteRegion.BYTES]);
    grant.remote().encode(message, 0);
    connection.offer(ConnectionWire.CONTROL, message, 0, RemoteRegion.BYTES);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    connection.abort(cause);
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    if (connection.equals(client)) {
      client = null;
      echoes = null;
      if (region != null) {
        region.close();
        region = null;
      }
    }
  }
}
