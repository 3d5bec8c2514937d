package io.rrdma.bench.rrdma;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.PolledClient;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Json;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Connects, names its job to the server, and passes what arrives to that job's client. */
final class EmbeddedClient implements ConnectionHandler {
  private final Job job;
  private final Transport transport;
  private final Meter meter;
  private @Nullable PolledClient messages;
  private @Nullable OneSidedClient operations;

  EmbeddedClient(Job job, Transport transport, Meter meter) {
    this.job = job;
    this.transport = transport;
    this.meter = meter;
  }

  void run(String address) {
    Connection connection = transport.connect(address, this);
    pollUntil(connection::isOpen);
    byte[] hello = Json.GSON.toJson(job).getBytes(UTF_8);
    connection.offer(ConnectionWire.CONTROL, new UnsafeBuffer(hello), 0, hello.length);
    if (job.workload() == Workload.READ || job.workload() == Workload.WRITE) {
      pollUntil(() -> operations != null);
      Objects.requireNonNull(operations).run();
    } else {
      messages = new PolledClient(job, meter, _ -> new ConnectionWire(transport, connection, job));
      messages.run();
    }
  }

  private void pollUntil(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      if (!meter.running()) {
        meter.awaitStop();
        throw new CommandFailure("Stopped while connecting");
      }
      transport.poll(Duration.ofMillis(10));
    }
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    if (messages != null) {
      messages.onMessage(buffer, offset, length);
    } else {
      operations =
          new OneSidedClient(
              job, transport, connection, RemoteRegion.decode(buffer, offset), meter);
    }
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    Objects.requireNonNull(operations).onCompletion(token);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    meter.fail(cause);
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    meter.fail(cause == null ? new CommandFailure("The server closed the connection") : cause);
  }
}
