package io.rrdma.bench.subject;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class FixedLoadTest {
  private static final long STALL_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Payload payload = new Payload(64);
  private final Meter meter = new Meter();

  @Test
  void aStallCountsForEveryRequestThatItDelayed() {
    Job job = Job.of("stalling", "", Workload.LOAD, 64).withRate(1000);
    new PolledClient(job, meter, StallingWire::new).run();
    // Of the 100 requests that fell due in the stall, half waited for half of it or more.
    assertTrue(meter.takeTimes().getValueAtPercentile(60) >= STALL_NS / 2);
  }

  /** Refuses everything at first, and then answers at once. */
  private final class StallingWire implements Wire {
    private final Receiver receiver;
    private final long startNs = System.nanoTime();
    private final UnsafeBuffer message = payload.newMessage();
    private long sent;
    private long answered;

    StallingWire(Receiver receiver) {
      this.receiver = receiver;
    }

    @Override
    public boolean send(long number) {
      if (System.nanoTime() - startNs < STALL_NS || sent == 100) {
        return false;
      }
      sent++;
      return true;
    }

    @Override
    public boolean echo(DirectBuffer buffer, int offset, int length) {
      throw new AssertionError("A client echoes nothing");
    }

    @Override
    public void poll() {
      while (answered < sent) {
        payload.stamp(message, 0, answered++);
        receiver.onMessage(message, 0, payload.size());
      }
      if (answered == 100) {
        meter.stop();
      }
    }
  }
}
