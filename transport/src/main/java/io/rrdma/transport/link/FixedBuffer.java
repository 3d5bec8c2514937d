package io.rrdma.transport.link;

import io.rrdma.verbs.driver.Copies;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A buffer that handlers are shown, and so cannot be made to wrap other memory. The loop goes on
 * reading it after one check of bounds, and uses it again for other messages.
 */
public final class FixedBuffer extends UnsafeBuffer {
  /** Still false while the superclass's constructor wraps. */
  private final boolean fixed;

  public FixedBuffer(byte[] bytes) {
    super(bytes);
    fixed = true;
  }

  public FixedBuffer(ByteBuffer bytes) {
    super(bytes);
    fixed = true;
  }

  @Override
  public void getBytes(int index, byte[] target) {
    Copies.getBytes(this, index, target);
  }

  @Override
  public void wrap(byte[] bytes) {
    requireNew();
    super.wrap(bytes);
  }

  @Override
  public void wrap(ByteBuffer bytes) {
    requireNew();
    super.wrap(bytes);
  }

  @Override
  public void wrap(byte[] bytes, int offset, int length) {
    throw refusal();
  }

  @Override
  public void wrap(ByteBuffer bytes, int offset, int length) {
    throw refusal();
  }

  @Override
  public void wrap(DirectBuffer bytes) {
    throw refusal();
  }

  @Override
  public void wrap(DirectBuffer bytes, int offset, int length) {
    throw refusal();
  }

  @Override
  public void wrap(long address, int length) {
    throw refusal();
  }

  private void requireNew() {
    if (fixed) {
      throw refusal();
    }
  }

  private static UnsupportedOperationException refusal() {
    return new UnsupportedOperationException(
        "This buffer is the transport's: make a buffer of your own wrap it instead");
  }
}
