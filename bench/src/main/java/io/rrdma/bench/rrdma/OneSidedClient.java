package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Workload;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Keeps reads or writes in flight, each with a slot of the local region. Every read is checked. One
 * write in {@value #READ_BACK} is read back, while nothing else is in flight, and checked.
 */
final class OneSidedClient {
  /** The payload that the server's region starts with. */
  static final long READ_NUMBER = 1;

  private static final int READ_BACK = 4096;
  private static final long READ_BACK_TOKEN = -1;

  private final Transport transport;
  private final Connection connection;
  private final RemoteRegion remote;
  private final Meter meter;
  private final boolean reads;
  private final int size;
  private final int depth;
  private final Payload payload;
  private final Region local;
  private final UnsafeBuffer slots;
  private final long[] startNs;
  private long posted;
  private long completed;
  private boolean readBackDue;
  private boolean readingBack;

  OneSidedClient(
      Job job, Transport transport, Connection connection, RemoteRegion remote, Meter meter) {
    this.transport = transport;
    this.connection = connection;
    this.remote = remote;
    this.meter = meter;
    reads = job.workload() == Workload.READ;
    size = job.size();
    depth = job.depth();
    payload = new Payload(size);
    local = transport.allocate((long) size * (depth + 1));
    slots = new UnsafeBuffer(local.memory().asByteBuffer());
    startNs = new long[depth];
    for (int slot = 0; !reads && slot < depth; slot++) {
      payload.write(slots, slot * size, 0);
    }
  }

  void run() {
    while (meter.running()) {
      turn();
    }
  }

  private void turn() {
    if (!readBackDue) {
      long nowNs = System.nanoTime();
      while (posted - completed < depth && !readBackDue && post(nowNs)) {
        readBackDue = !reads && posted % READ_BACK == 0;
        posted++;
      }
    } else if (!readingBack && completed == posted) {
      long from = (posted - 1) % depth * size;
      readingBack =
          connection.read(remote, from, local, depth * (long) size, size, READ_BACK_TOKEN)
              == OfferResult.ACCEPTED;
    }
    transport.poll();
  }

  private boolean post(long nowNs) {
    int slot = (int) (posted % depth);
    int offset = slot * size;
    startNs[slot] = nowNs;
    payload.stamp(slots, offset, reads ? ~READ_NUMBER : posted);
    OfferResult result =
        reads
            ? connection.read(remote, 0, local, offset, size, slot)
            : connection.write(remote, offset, local, offset, size, slot);
    return result == OfferResult.ACCEPTED;
  }

  void onCompletion(long token) {
    if (token == READ_BACK_TOKEN) {
      payload.check(slots, depth * size, size, posted - 1);
      readBackDue = false;
      readingBack = false;
      return;
    }
    if (reads) {
      payload.checkCopy(slots, (int) token * size, READ_NUMBER, completed);
    }
    meter.countSince(startNs[(int) token]);
    completed++;
  }
}
