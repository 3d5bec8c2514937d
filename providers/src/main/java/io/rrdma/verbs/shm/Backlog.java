package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Stands in for RNR retries. A send that finds no receive is set aside with whatever follows it, so
 * that other queue pairs' records get past, and its sender is paused, which bounds the amount.
 */
final class Backlog {
  private static final int FOR_EVER = 7;
  private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private final Channel channel;
  private final Peer carrier;
  private final long rnrWaitNs;
  private final Queue<MemorySegment> records = new ArrayDeque<>();
  private long sinceNs = System.nanoTime();
  private boolean ended;

  Backlog(Channel channel, Peer carrier, int rnrTimer) {
    this.channel = channel;
    this.carrier = carrier;
    // The codes rise from 0.01 ms by halves of a doubling, and 0 stands for the last, 655 ms.
    int code = rnrTimer == 0 ? 32 : rnrTimer;
    rnrWaitNs = (code % 2 == 0 || code == 1 ? 10_000L : 15_000L) << (code / 2);
    carrier.reader.addHolding(1);
    channel.tell(Layout.PAUSE);
    carrier.port.device.later(INTERVAL_NS, this::retry);
  }

  static int retries(int word) {
    return (Layout.flags(word) >>> Layout.RETRIES_SHIFT) & FOR_EVER;
  }

  void add(MemorySegment lane, long at, int word) {
    records.add(
        MemorySegment.ofArray(lane.asSlice(at, Layout.recordBytes(word)).toArray(JAVA_BYTE)));
  }

  /** Delivers what has a receive by now, or has waited too long and so fails the queue pair. */
  void deliver() {
    while (!ended && !records.isEmpty()) {
      int word = records.element().get(JAVA_INT_UNALIGNED, Layout.WORD);
      boolean patient =
          retries(word) == FOR_EVER || System.nanoTime() - sinceNs < retries(word) * rnrWaitNs;
      if (patient && channel.mustWait(word)) {
        return;
      }
      channel.deliver(records.remove(), 0, word);
      sinceNs = System.nanoTime();
    }
    if (!ended) {
      discard();
      channel.tell(Layout.RESUME);
    }
  }

  void discard() {
    ended = true;
    records.clear();
    channel.onBacklogEmpty();
    if (!carrier.isClosed()) {
      carrier.reader.addHolding(-1);
    }
  }

  private void retry() {
    deliver();
    if (!ended) {
      carrier.port.device.later(INTERVAL_NS, this::retry);
    }
  }
}
