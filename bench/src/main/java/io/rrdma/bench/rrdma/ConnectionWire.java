package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Wire;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Transport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** An established connection as a wire. It offers, since a claim would save no copy here. */
final class ConnectionWire implements Wire {
  /** The stream of the messages that are measured. */
  static final int DATA = 1;

  /** The stream of the client's job, and of the server's grant. */
  static final int CONTROL = 2;

  private final Transport transport;
  private final Connection connection;
  private final Payload payload;
  private final UnsafeBuffer message;

  ConnectionWire(Transport transport, Connection connection, int size) {
    this.transport = transport;
    this.connection = connection;
    this.payload = new Payload(size);
    this.message = payload.newMessage();
  }

  @Override
  public boolean send(long number) {
    payload.stamp(message, 0, number);
    return echo(message, 0, payload.size());
  }

  @Override
  public boolean echo(DirectBuffer buffer, int offset, int length) {
    return connection.offer(DATA, buffer, offset, length) == OfferResult.ACCEPTED;
  }

  @Override
  public void poll() {
    transport.poll();
  }
}
