package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.Views;
import io.rrdma.verbs.soft.SoftRegion;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The payloads that are missing from a stream's unwritten bytes, because they are to be written
 * from registered memory. Each is followed by at least its CRC.
 */
final class Gaps {
  /** How many one system call writes at most. A power of two. */
  static final int MOST = 16;

  /** How many views {@link #interleave} needs. */
  static final int VIEWS = 2 * MOST + 1;

  private static final class Gap {
    /** How many unwritten bytes lie before it, payloads not counted. */
    int at;

    long address;
    int length;
    boolean endsMessage;

    @SuppressWarnings("UnusedVariable") // Keeps the memory alive, even if it is deregistered.
    @Nullable SoftRegion source;
  }

  private Gap[] ring = {};
  private int first;
  private int count;
  private int messagesWritten;

  boolean isEmpty() {
    return count == 0;
  }

  boolean isFull() {
    return count == MOST;
  }

  void add(int at, SoftRegion source, long address, int length, boolean endsMessage) {
    if (ring.length == 0) {
      ring = new Gap[MOST];
      Arrays.setAll(ring, _ -> new Gap());
    }
    Gap gap = gap(count++);
    gap.at = at;
    gap.source = source;
    gap.address = address;
    gap.length = length;
    gap.endsMessage = endsMessage;
  }

  /** Points views at the unwritten bytes and their payloads in turn, and returns how many. */
  int interleave(Views views, long address, int size) {
    int from = 0;
    for (int i = 0; i < count; i++) {
      Gap gap = gap(i);
      views.point(2 * i, address + from, gap.at - from);
      views.point(2 * i + 1, gap.address, gap.length);
      from = gap.at;
    }
    views.point(2 * count, address + from, size - from);
    return 2 * count + 1;
  }

  /** Forgets the start of what was interleaved, and returns how much of that was not payload. */
  int onWritten(int bytes) {
    int framing = bytes;
    while (count > 0 && framing > gap(0).at) {
      Gap gap = gap(0);
      int part = Math.min(gap.length, framing - gap.at);
      framing -= part;
      gap.address += part;
      gap.length -= part;
      if (gap.length == 0) {
        messagesWritten += gap.endsMessage ? 1 : 0;
        gap.source = null;
        first++;
        count--;
      }
    }
    for (int i = 0; i < count; i++) {
      gap(i).at -= framing;
    }
    return framing;
  }

  /** Whether another message's payload has all been written. True once for each. */
  boolean takeWritten() {
    if (messagesWritten == 0) {
      return false;
    }
    messagesWritten--;
    return true;
  }

  private Gap gap(int index) {
    return ring[(first + index) & (MOST - 1)];
  }
}
