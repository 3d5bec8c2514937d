package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Wire;
import io.rrdma.bench.subject.Workload;
import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Transport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * An established connection as a wire. It offers a message that is in a buffer, or claims one that
 * is a loan.
 */
final class ConnectionWire implements Wire {
  /** The stream of the messages that are measured. */
  static final int DATA = 1;

  /** The stream of the client's job, and of the server's grant. */
  static final int CONTROL = 2;

  private final Transport transport;
  private final Connection connection;
  private final Payload payload;
  private final UnsafeBuffer message;
  private final Claim claim = new Claim();
  private final boolean loans;

  ConnectionWire(Transport transport, Connection connection, Job job) {
    this.transport = transport;
    this.connection = connection;
    this.payload = new Payload(job.size());
    this.loans = job.workload() == Workload.LOAN;
    this.message = payload.newMessage();
  }

  @Override
  public boolean send(long number) {
    if (loans) {
      return lend(number);
    }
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

  private boolean lend(long number) {
    if (connection.tryClaim(DATA, payload.size(), claim) != OfferResult.ACCEPTED) {
      return false;
    }
    payload.stamp(claim.buffer(), claim.offset(), number);
    claim.commit();
    return true;
  }
}
