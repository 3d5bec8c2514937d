package io.rrdma.bench.subject;

import java.util.function.Function;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;

/**
 * The client of every workload on a {@link Wire}. Turns are methods, so that they compile whole.
 */
public final class PolledClient {
  private final Job job;
  private final Meter meter;
  private final Payload payload;
  private final boolean timed;
  private final boolean untouched;
  private final long[] startNs;
  private final Wire wire;
  private long sent;
  private long received;
  private long lastOriginNs;
  private double dueNs;

  public PolledClient(Job job, Meter meter, Function<Wire.Receiver, Wire> wire) {
    this.job = job;
    this.meter = meter;
    this.payload = new Payload(job.size());
    this.timed = job.workload() != Workload.STREAM;
    this.untouched = job.workload() == Workload.LOAN;
    this.startNs = new long[BitUtil.findNextPositivePowerOfTwo(job.depth())];
    this.wire = wire.apply(this::onMessage);
  }

  public void run() {
    switch (job.workload()) {
      case STREAM -> {
        while (meter.running() && !wire.send(0)) {
          wire.poll();
        }
        while (meter.running()) {
          wire.poll();
        }
      }
      case LOAD -> {
        while (meter.running()) {
          sendOnSchedule();
        }
      }
      default -> {
        while (meter.running()) {
          keepInFlight();
        }
      }
    }
  }

  private void keepInFlight() {
    if (sent - received < job.depth()) {
      long nowNs = System.nanoTime();
      while (sent - received < job.depth() && send(nowNs)) {}
    }
    wire.poll();
  }

  /**
   * A request that cannot go out on time keeps its due time, so a stall counts for all it delays.
   */
  private void sendOnSchedule() {
    long originNs = meter.scheduleStartNs();
    long nowNs = System.nanoTime();
    if (originNs != lastOriginNs) {
      lastOriginNs = originNs;
      dueNs = 0;
    }
    while (dueNs <= nowNs - originNs
        && sent - received < job.depth()
        && send(originNs + (long) dueNs)) {
      dueNs += 1e9 / job.rate();
    }
    wire.poll();
  }

  private boolean send(long sinceNs) {
    if (!wire.send(sent)) {
      return false;
    }
    startNs[(int) sent++ & (startNs.length - 1)] = sinceNs;
    return true;
  }

  public void onMessage(DirectBuffer buffer, int offset, int length) {
    if (untouched) {
      payload.checkNumbers(buffer, offset, length, received);
    } else {
      payload.check(buffer, offset, length, received);
    }
    if (timed) {
      meter.countSince(startNs[(int) received & (startNs.length - 1)]);
    } else {
      meter.count();
    }
    received++;
  }
}
