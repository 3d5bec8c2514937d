package io.rrdma.transport;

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
  void show(UnsafeBuffer buffer, int offset, int length) {
    if (byteBuffer() != buffer.byteBuffer()) {
      wrap(buffer);
    }
    addressOffset = buffer.addressOffset() + offset;
    capacity = length;
  }

  void hide() {
    capacity = 0;
  }

  @Override
  public int wrapAdjustment() {
    ByteBuffer slab = byteBuffer();
    return slab != null && slab.isDirect()
        ? (int) (addressOffset - BufferUtil.address(slab))
        : super.wrapAdjustment();
  }
}
