package io.rrdma.reactor.call;

import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;

/**
 * How much further than usual a stream asks its source ahead. A source that is far away, as a
 * relayed stream's is, gives only what was asked for in each round trip. So the reach doubles while
 * batches are slow to come and the connection takes them at once, and halves when it does not.
 */
final class Reach {
  /** A source that gives a batch sooner than this does not hold its stream back. */
  private static final long SLOW_NS = 1_000_000;

  /** What was asked for cannot be refused, so all the streams of a JVM share this. */
  private static final Quota ALL = Quota.of(Heap.BYTES / 16);

  private long bytes;
  private long startNs = System.nanoTime();
  private int asked;
  private boolean congested;

  long bytes() {
    return bytes;
  }

  /** A message of the source's has had to wait for the connection. */
  void onCongested() {
    congested = true;
  }

  /**
   * Counts messages that the source was asked for and will give later.
   *
   * @param batch how many it may owe at a time
   * @param room how many bytes more would let it owe twice as many, or 0 if it cannot
   */
  void onAsked(int count, int batch, long room) {
    asked += count;
    if (asked < batch) {
      return;
    }
    long nowNs = System.nanoTime();
    if (congested) {
      add(-Math.ceilDiv(bytes, 2));
    } else if (nowNs - startNs > SLOW_NS && ALL.hasRoomFor(room)) {
      add(room);
    }
    startNs = nowNs;
    asked = 0;
    congested = false;
  }

  void close() {
    add(-bytes);
  }

  private void add(long change) {
    bytes += change;
    ALL.add(change);
  }
}
