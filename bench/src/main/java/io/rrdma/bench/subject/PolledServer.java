package io.rrdma.bench.subject;

import java.util.function.Function;
import org.agrona.DirectBuffer;

/** The server of every workload on a {@link Wire}, for one client. */
public final class PolledServer {
  private static final int BURST = 256;

  private final boolean streams;
  private final boolean untouched;
  private final Payload payload;
  private final Wire wire;
  private long received;
  private long sent;

  public PolledServer(Job job, Function<Wire.Receiver, Wire> wire) {
    this.streams = job.workload() == Workload.STREAM;
    this.untouched = job.workload() == Workload.LOAN;
    this.payload = new Payload(job.size());
    this.wire = wire.apply(this::onMessage);
  }

  public void run(Meter meter) {
    while (meter.running()) {
      turn();
    }
  }

  public void turn() {
    wire.poll();
    // A stream starts at the client's first message. Otherwise only echoes that found no room are
    // owed.
    long end = streams && received > 0 ? sent + BURST : received;
    long next = sent;
    while (next < end && wire.send(next)) {
      next++;
    }
    sent = next;
  }

  public void onMessage(DirectBuffer buffer, int offset, int length) {
    if (untouched) {
      payload.checkNumbers(buffer, offset, length, received);
      if (sent == received && wire.send(sent)) {
        sent++;
      }
    } else if (!streams && sent == received && wire.echo(buffer, offset, length)) {
      sent++;
    } else {
      payload.check(buffer, offset, length, received);
    }
    received++;
  }
}
