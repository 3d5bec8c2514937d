package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Connections that carry only heartbeats. On shm they come from one port for every ten. */
final class IdleConnections implements AutoCloseable {
  private final List<Transport> transports = new ArrayList<>();

  /** Returns once all are established. Losing one fails the measurement. */
  IdleConnections(Job job, String address, Meter meter) {
    int each = job.engine().equals("shm") ? 10 : job.idleConnections();
    for (int i = 0; i < job.idleConnections(); i++) {
      if (i % each == 0) {
        transports.add(
            Transport.builder().properties(System.getProperties()).maxConnections(each).build());
      }
      Handler handler = new Handler(meter, new CompletableFuture<>());
      transports.getLast().connect(address, handler);
      handler.connected().join();
    }
  }

  @Override
  public void close() {
    transports.forEach(Transport::close);
  }

  private record Handler(Meter meter, CompletableFuture<Connection> connected)
      implements ConnectionHandler {
    @Override
    public void onConnected(Connection connection) {
      connected.complete(connection);
    }

    @Override
    public void onMessage(
        Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
      meter.fail(new CommandFailure("An idle connection got a message"));
    }

    @Override
    public void onClosed(Connection connection, @Nullable RdmaException cause) {
      RuntimeException failure =
          cause == null ? new CommandFailure("An idle connection was closed") : cause;
      connected.completeExceptionally(failure);
      meter.fail(failure);
    }
  }
}
