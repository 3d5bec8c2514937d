package io.rrdma.verbs;

import org.jspecify.annotations.Nullable;

/** A buffer for one of the peer's sends. */
public final class ReceiveRequest extends WorkRequest {
  private @Nullable ReceiveRequest next;

  public ReceiveRequest() {}

  /** Starts a new description, with no segments and no successor. */
  public ReceiveRequest receive(long id) {
    restart(id);
    if (next != null) {
      next = null;
    }
    return this;
  }

  /** Adds a segment, which must be registered for {@link MemoryAccess#LOCAL_WRITE}. */
  public ReceiveRequest segment(long address, int length, int localKey) {
    addSegment(address, length, localKey);
    return this;
  }

  /** Adds the segment that starts {@code offset} bytes into a region. */
  public ReceiveRequest segment(MemoryRegion region, long offset, int length) {
    return segment(region.address() + offset, length, region.localKey());
  }

  /** Sets the request that is posted after this one. */
  public ReceiveRequest next(@Nullable ReceiveRequest request) {
    next = request;
    return this;
  }

  public @Nullable ReceiveRequest next() {
    return next;
  }
}
