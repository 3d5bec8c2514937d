package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.SoftInlet;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Stands in for RNR retries. A send that finds no receive is set aside with whatever follows it, so
 * that other queue pairs' records get past, and its sender is paused, which bounds the amount.
 */
final class RnrBacklog {
  private static final int FOR_EVER = 7;
  private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private final DeviceScheduler scheduler;
  private final ShmLink link;
  private final SoftInlet inlet;
  private final PeerPort carrier;
  private final long rnrWaitNs;
  private final Queue<MemorySegment> records = new ArrayDeque<>();
  private long sinceNs = System.nanoTime();
  private boolean ended;

  RnrBacklog(
      DeviceScheduler scheduler, ShmLink link, SoftInlet inlet, PeerPort carrier, int rnrTimer) {
    this.scheduler = scheduler;
    this.link = link;
    this.inlet = inlet;
    this.carrier = carrier;
    // InfiniBand's codes: 0.01, 0.02, 0.03, 0.04, 0.06, 0.08 ms and so on. 0 is the last, 655 ms.
    int code = rnrTimer == 0 ? 32 : rnrTimer;
    rnrWaitNs = (code % 2 == 0 || code == 1 ? 10_000L : 15_000L) << (code / 2);
    carrier.addHolding(1);
    link.tell(Layout.PAUSE);
    scheduler.later(INTERVAL_NS, this::retry);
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
      if (patient && Records.findsNoReceive(inlet, word)) {
        return;
      }
      link.deliver(carrier, records.remove(), 0, word);
      sinceNs = System.nanoTime();
    }
    if (!ended) {
      discard();
      link.tell(Layout.RESUME);
    }
  }

  void discard() {
    ended = true;
    records.clear();
    link.onBacklogEmpty();
    carrier.addHolding(-1);
  }

  private void retry() {
    deliver();
    if (!ended) {
      scheduler.later(INTERVAL_NS, this::retry);
    }
  }
}
