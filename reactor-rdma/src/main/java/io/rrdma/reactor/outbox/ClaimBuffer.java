package io.rrdma.reactor.outbox;

import static io.rrdma.reactor.outbox.Scratch.START;

import java.nio.ByteBuffer;
import org.agrona.AbstractMutableDirectBuffer;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Shows a codec a claim as the growing buffer that it expects. A message that outgrows the claim
 * moves to the heap and goes on there, and so does one whose codec asks for the array or the
 * address. The frame starts at offset 0, since a codec may read from there.
 */
final class ClaimBuffer extends AbstractMutableDirectBuffer {
  private @Nullable ExpandableArrayBuffer frame;
  private @Nullable DirectBuffer claim;
  private int written;

  /** Goes on in a claim with a frame that has begun in a scratch buffer, and ends there so far. */
  void open(DirectBuffer claimed, ExpandableArrayBuffer begun, int end) {
    claim = claimed;
    frame = begun;
    byteArray = null;
    addressOffset = claimed.addressOffset();
    capacity = claimed.capacity();
    written = 0;
    putBytes(0, begun.byteArray(), START, end - START);
  }

  /** Whether the frame is in the claim, and not in the scratch buffer. */
  boolean isInPlace() {
    return claim != null;
  }

  /** A codec that has kept this buffer gets exceptions from now on. */
  void close() {
    claim = frame = null;
    byteArray = null;
    capacity = 0;
  }

  @Override
  public byte[] byteArray() {
    grow(capacity);
    return byteArray;
  }

  @Override
  public long addressOffset() {
    grow(capacity);
    return addressOffset;
  }

  @Override
  public @Nullable ByteBuffer byteBuffer() {
    return null;
  }

  @Override
  public int wrapAdjustment() {
    return 0;
  }

  @Override
  public boolean isExpandable() {
    return true;
  }

  @Override
  public void checkLimit(int limit) {
    ensureCapacity(limit, 0);
  }

  @Override
  protected void ensureCapacity(int index, int length) {
    int end = index + length;
    if (index < 0 || length < 0 || end < 0) {
      throw new IndexOutOfBoundsException("index=" + index + " length=" + length);
    } else if (end > capacity || (claim != null && claim.capacity() == 0)) {
      grow(end); // A claim also ends with its connection.
    }
    written = Math.max(written, end);
  }

  private void grow(int end) {
    ExpandableArrayBuffer heap = frame;
    if (heap == null) {
      throw new IllegalStateException("A codec must not keep its buffer");
    }
    heap.checkLimit(end);
    if (claim != null && claim.capacity() > 0) {
      claim.getBytes(0, heap.byteArray(), 0, written);
    }
    claim = null;
    byteArray = heap.byteArray();
    addressOffset = heap.addressOffset();
    capacity = heap.capacity();
  }

  @Override
  public void wrap(byte[] bytes) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(byte[] bytes, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(ByteBuffer bytes) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(ByteBuffer bytes, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(DirectBuffer bytes) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(DirectBuffer bytes, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void wrap(long address, int length) {
    throw new UnsupportedOperationException();
  }
}
