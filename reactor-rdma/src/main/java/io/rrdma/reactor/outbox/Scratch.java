package io.rrdma.reactor.outbox;

import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.quota.Heap;
import java.util.Map;
import java.util.WeakHashMap;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The buffer that one loop's codecs write into, and a spare for backlogs. For that loop's thread.
 */
final class Scratch {
  /** Where a frame starts. The room before it lets a {@link FrameBacklog} adopt the buffer. */
  static final int START = Integer.BYTES;

  private static final int INITIAL_BYTES = 1 << 10;
  private static final int MAX_SPARE_BYTES = 32 << 10;
  private static final int MAX_KEPT_BYTES = (int) Math.min(4 << 20, Heap.BYTES / 64);
  private static final Map<Loop, Scratch> BY_LOOP = new WeakHashMap<>();

  private ExpandableArrayBuffer buffer = new ExpandableArrayBuffer(INITIAL_BYTES);
  private @Nullable ExpandableArrayBuffer spare;
  private boolean lent;

  /** All sessions of a loop share one, so that an idle connection keeps no buffer. */
  static synchronized Scratch of(Loop loop) {
    return BY_LOOP.computeIfAbsent(loop, _ -> new Scratch());
  }

  /** Lends the buffer. A codec that itself makes a call gets another. */
  ExpandableArrayBuffer borrow() {
    if (lent) {
      return new ExpandableArrayBuffer(INITIAL_BYTES);
    }
    lent = true;
    return buffer;
  }

  /** Ends a loan. */
  @SuppressWarnings("ReferenceEquality")
  void giveBack(ExpandableArrayBuffer borrowed) {
    if (borrowed == buffer) {
      lent = false;
      if (borrowed.capacity() > MAX_KEPT_BYTES) {
        buffer = new ExpandableArrayBuffer(INITIAL_BYTES);
      }
    }
  }

  /** Whether a frame is better kept in its buffer than copied out of it. */
  static boolean isWorthKeeping(ExpandableArrayBuffer borrowed, int length) {
    return length >= MAX_SPARE_BYTES && length >= borrowed.capacity() / 2;
  }

  /** Lets the borrower keep its buffer, which saves copying a large frame. */
  @SuppressWarnings("ReferenceEquality")
  void giveUp(ExpandableArrayBuffer borrowed) {
    if (borrowed == buffer) {
      lent = false;
      buffer = takeSpare(INITIAL_BYTES);
    }
  }

  ExpandableArrayBuffer takeSpare(int bytes) {
    ExpandableArrayBuffer taken = spare;
    spare = null;
    return taken == null ? new ExpandableArrayBuffer(bytes) : taken;
  }

  /** Takes back a buffer that was given up, or a spare. */
  void recycle(ExpandableArrayBuffer used) {
    if (used.capacity() <= MAX_SPARE_BYTES) {
      spare = used;
    } else if (!lent && used.capacity() > buffer.capacity() && used.capacity() <= MAX_KEPT_BYTES) {
      if (buffer.capacity() <= MAX_SPARE_BYTES) {
        spare = buffer;
      }
      buffer = used;
    }
  }
}
