package io.rrdma.verbs;

import java.util.Arrays;
import java.util.Objects;

/**
 * What sends and receives share: an id and a list of local segments. A request is a reusable
 * description that the device copies when it is posted. One thread at a time may use it.
 */
public abstract sealed class WorkRequest permits SendRequest, ReceiveRequest {
  private long id;
  private int segments;

  // Nearly every request has one segment, so that one lives in fields.
  private long firstAddress;
  private int firstLength;
  private int firstKey;
  private long[] further = new long[0];

  WorkRequest() {}

  final void restart(long id) {
    this.id = id;
    segments = 0;
  }

  final void addSegment(long address, int length, int localKey) {
    if (length < 0) {
      throw new IllegalArgumentException("A segment's length must not be negative: " + length);
    }
    if (segments == 0) {
      firstAddress = address;
      firstLength = length;
      firstKey = localKey;
    } else {
      int at = 3 * (segments - 1);
      if (at == further.length) {
        further = Arrays.copyOf(further, 2 * at + 3);
      }
      further[at] = address;
      further[at + 1] = length;
      further[at + 2] = localKey;
    }
    segments++;
  }

  /** The value that comes back in the completion. */
  public final long id() {
    return id;
  }

  public final int segments() {
    return segments;
  }

  public final long address(int segment) {
    return Objects.checkIndex(segment, segments) == 0 ? firstAddress : further[3 * segment - 3];
  }

  public final int length(int segment) {
    return Objects.checkIndex(segment, segments) == 0
        ? firstLength
        : (int) further[3 * segment - 2];
  }

  public final int localKey(int segment) {
    return Objects.checkIndex(segment, segments) == 0 ? firstKey : (int) further[3 * segment - 1];
  }
}
