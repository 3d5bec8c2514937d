package io.rrdma.verbs.soft;

import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Posted receives. A slot is the id, the number of segments, and two words for each segment. A
 * single segment in lasting memory is checked when it is posted, while no message waits for that,
 * and the epoch of the check is kept above the number.
 */
final class ReceiveQueue extends WorkQueue {
  private static final int NOT_READY = -1;

  private static final int EPOCH_SHIFT = Byte.SIZE;

  final SoftDomain domain;
  final int maxSegments;

  /** Where the oldest receive is, after {@link #isReadyFor}. */
  long readyAddress;

  private final Regions regions;
  private final int stride;
  private final int mask;
  private long[] slots = {};
  private int base;
  private int limit;
  private int limitOwner;
  private int head;
  private int tail;

  // What is known of the oldest receive, if it may be reached by address.
  private int readyBytes = NOT_READY;
  private long readyId;
  private long readyEpoch;

  ReceiveQueue(SoftDomain domain, int depth, int maxSegments) {
    super(domain.device(), depth);
    this.domain = domain;
    regions = device.regions;
    this.maxSegments = maxSegments;
    stride = 2 + 2 * maxSegments;
    mask = ringSize(depth) - 1;

    head = tail = device.firstIndex;
  }

  /** How many words of memory the queue needs. */
  int words() {
    return depth == 0 ? 0 : stride * (mask + 1);
  }

  void moveTo(long[] memory, int first) {
    slots = memory;
    base = first;
  }

  /** Asks for one event in the name of a shared queue, when fewer receives are left. */
  void armLimit(int receives, int sharedQueue) {
    readyBytes = NOT_READY;
    limit = receives;
    limitOwner = sharedQueue;
  }

  void post(ReceiveRequest first) {
    int posted = 0;
    for (@Nullable ReceiveRequest request = first; request != null; request = request.next()) {
      int segments = request.segments();
      if (held == depth || segments > maxSegments) {
        throw refusal(segments, posted);
      }
      if (loan != null) {
        loan.borrow(posted);
      }
      int at = base + stride * (tail & mask);
      slots[at] = request.id();
      slots[at + 1] = segments == 1 && isLasting(request) ? checked() : segments;
      if (segments == 1) {
        store(at + 2, request, 0);
      } else {
        for (int i = 0; i < segments; i++) {
          store(at + 2 + 2 * i, request, i);
        }
      }
      tail++;
      held++;
      posted++;
    }
    prepare();
  }

  boolean isEmpty() {
    return head == tail;
  }

  /** Whether the oldest receive is valid for raw access, is long enough, and raises no event. */
  boolean isReadyFor(int length) {
    if (length > readyBytes || readyEpoch != regions.epoch) {
      prepare();
      return length <= readyBytes;
    }
    return true;
  }

  /** Removes the receive that is ready, and returns its id. */
  long takeReady() {
    head++;
    readyBytes = NOT_READY;
    return readyId;
  }

  /** Fills the oldest receive, if there is one and a single valid segment of it is enough. */
  boolean tryPlace(MemorySegment source, long offset, int length) {
    int at = base + stride * (head & mask);
    if (head == tail || (byte) slots[at + 1] != 1) {
      return false;
    }
    long address = slots[at + 2];
    int room = Words.high(slots[at + 3]);
    SoftRegion region = region(domain, (int) slots[at + 3], address, room, SoftRegion.LOCAL_WRITE);
    if (region == null || length > room) {
      return false;
    }
    MemorySegment.copy(source, offset, region.memory, address - region.address, length);
    return true;
  }

  /** Lists the segments of the oldest receive. */
  void describe(Segments segments) {
    int at = base + stride * (head & mask);
    segments.clear();
    for (int i = 0; i < (byte) slots[at + 1]; i++) {
      long lengthAndKey = slots[at + 3 + 2 * i];
      segments.add(slots[at + 2 + 2 * i], Words.high(lengthAndKey), (int) lengthAndKey);
    }
  }

  /** Removes the oldest receive, and returns its id. */
  long take() {
    if (tail - head <= limit) {
      limit = 0;
      device.events.raise(new DeviceEvent(DeviceEvent.Type.SRQ_LIMIT_REACHED, 0, 0, limitOwner));
    }
    readyBytes = NOT_READY;
    return slots[base + stride * (head++ & mask)];
  }

  void clear() {
    head = tail;
    readyBytes = NOT_READY;
    release(held);
  }

  private void prepare() {
    int at = base + stride * (head & mask);
    if (tail - head > limit && slots[at + 1] == checked()) {
      readyId = slots[at];
      readyAddress = slots[at + 2];
      readyBytes = Words.high(slots[at + 3]);
      readyEpoch = regions.epoch;
    } else {
      readyBytes = NOT_READY;
    }
  }

  private long checked() {
    return regions.epoch << EPOCH_SHIFT | 1;
  }

  private boolean isLasting(ReceiveRequest request) {
    SoftRegion region =
        region(
            domain,
            request.localKey(0),
            request.address(0),
            request.length(0),
            SoftRegion.LOCAL_WRITE);
    return region != null && region.isLasting();
  }

  private void store(int at, ReceiveRequest request, int segment) {
    slots[at] = request.address(segment);
    slots[at + 1] = Words.pair(request.length(segment), request.localKey(segment));
  }

  private PostException refusal(int segments, int posted) {
    return segments > maxSegments
        ? new PostException(
            Reason.INVALID_ARGUMENT,
            "A receive has " + segments + " segments: raise maxSegments from " + maxSegments,
            posted)
        : new PostException(
            Reason.QUEUE_FULL,
            "All " + depth + " slots of the receive queue are held: poll completions first",
            posted);
  }
}
