package io.rrdma.verbs.soft;

import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import org.jspecify.annotations.Nullable;

/** Posted receives. A slot is the id, the number of segments, and two words for each segment. */
final class ReceiveQueue extends SoftWorkQueue {
  final DomainScope scope;
  final int maxSegments;

  private final int stride;
  private int mask;
  private long[] slots = {};
  private int base;
  private int limit;
  private int limitOwner;
  private int head;
  private int tail;

  ReceiveQueue(DeviceCore core, DomainScope scope, int depth, int maxSegments) {
    super(core, "receive queue", depth);
    this.scope = scope;
    this.maxSegments = maxSegments;
    stride = 2 + 2 * maxSegments;
    mask = ringSize(depth) - 1;
    head = tail = core.firstIndex;
  }

  /** How many words of memory the queue needs. */
  int words() {
    return depth == 0 ? 0 : stride * (mask + 1);
  }

  void moveTo(long[] memory, int first) {
    slots = memory;
    base = first;
  }

  /** Moves to a ring of its own, of a size that holds what is posted. */
  void resize(int capacity) {
    long[] ring = new long[depth == 0 ? 0 : stride * capacity];
    for (int i = head; i != tail; i++) {
      System.arraycopy(
          slots, base + stride * (i & mask), ring, stride * (i & (capacity - 1)), stride);
    }
    moveTo(ring, 0);
    mask = capacity - 1;
  }

  /** Asks for one event in the name of a shared queue, when fewer receives are left. */
  void armLimit(int receives, int sharedQueue) {
    limit = receives;
    limitOwner = sharedQueue;
  }

  void post(ReceiveRequest first) {
    int posted = 0;
    for (@Nullable ReceiveRequest request = first; request != null; request = request.next()) {
      int segments = request.segments();
      if (segments > maxSegments) {
        String problem =
            "A receive has " + segments + " segments: raise maxSegments from " + maxSegments;
        throw new PostException(Reason.INVALID_ARGUMENT, problem, posted);
      }
      if (tail - head > mask && held < depth) {
        resize(2 * (mask + 1));
        core.queueBytes += (long) Long.BYTES * words() / 2;
      }
      hold(posted++);
      int at = base + stride * (tail & mask);
      slots[at] = request.id();
      slots[at + 1] = segments;
      for (int i = 0; i < segments; i++) {
        slots[at + 2 + 2 * i] = request.address(i);
        slots[at + 3 + 2 * i] = Words.pair(request.length(i), request.localKey(i));
      }
      tail++;
    }
  }

  boolean isEmpty() {
    return head == tail;
  }

  /** Lists the segments of the oldest receive. */
  void describe(Segments segments) {
    int at = base + stride * (head & mask);
    segments.clear();
    for (int i = 0; i < slots[at + 1]; i++) {
      long lengthAndKey = slots[at + 3 + 2 * i];
      segments.add(slots[at + 2 + 2 * i], Words.high(lengthAndKey), (int) lengthAndKey);
    }
  }

  /** Removes the oldest receive, and returns its id. */
  long take() {
    if (tail - head <= limit) {
      limit = 0;
      core.raise(new DeviceEvent(DeviceEvent.Type.SRQ_LIMIT_REACHED, 0, 0, limitOwner));
    }
    return slots[base + stride * (head++ & mask)];
  }

  void clear() {
    head = tail;
    release(held);
  }
}
