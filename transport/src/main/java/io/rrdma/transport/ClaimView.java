package io.rrdma.transport;

import io.rrdma.verbs.driver.Copies;
import java.nio.ByteBuffer;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** A buffer that moves within a slab without storing a reference, as each {@code wrap} does. */
final class ClaimView extends UnsafeBuffer {
  ClaimView() {
    super(new byte[0]);
  }

  /** Shows a range of a direct buffer, which the caller has checked. */
  @SuppressWarnings("ReferenceEquality")
  void show(UnsafeBuffer buffer, long address, int length) {
    if (byteBuffer() != buffer.byteBuffer()) {
      wrap(buffer);
    }
    addressOffset = address;
    capacity = length;
  }

  void hide() {
    capacity = 0;
  }

  @Override
  public void putBytes(int index, byte[] source) {
    putBytes(index, source, 0, source.length);
  }

  @Override
  public void putBytes(int index, byte[] source, int offset, int length) {
    Copies.putBytes(this, index, source, offset, length);
  }

  @Override
  public int wrapAdjustment() {
    ByteBuffer slab = byteBuffer();
    return slab != null && slab.isDirect()
        ? (int) (addressOffset - BufferUtil.address(slab))
        : super.wrapAdjustment();
  }
}
