package io.rrdma.transport.flow;

import io.rrdma.verbs.driver.Copies;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The buffer of an application's claim. It moves within a link's memory without storing a
 * reference, as each {@code wrap} would.
 */
public final class ClaimedRoom extends UnsafeBuffer {
  private @Nullable Outbound source;
  private int stream;
  private int length;
  private long address;
  private boolean open;

  public ClaimedRoom() {
    super(new byte[0]);
  }

  public void commit() {
    commit(length);
  }

  public void commit(int used) {
    if (!open || source == null) {
      throw new IllegalStateException(
          "This claim has ended: commit once, after tryClaim and before the loop's turn ends");
    }
    if (addressOffset != address || capacity != length) {
      // The send would go out with the bytes of earlier messages, to other peers too.
      source.abortClaim();
      throw new IllegalStateException(
          "The claim's buffer wraps other memory, so nothing was sent: copy into it with putBytes");
    }
    source.commitClaim(stream, Objects.checkIndex(used, length + 1));
  }

  public void abort() {
    if (open && source != null) {
      source.abortClaim();
    }
  }

  @Override
  public void putBytes(int index, byte[] bytes) {
    putBytes(index, bytes, 0, bytes.length);
  }

  @Override
  public void putBytes(int index, byte[] bytes, int offset, int count) {
    Copies.putBytes(this, index, bytes, offset, count);
  }

  @Override
  public int wrapAdjustment() {
    ByteBuffer memory = byteBuffer();
    return memory != null && memory.isDirect()
        ? (int) (addressOffset - BufferUtil.address(memory))
        : super.wrapAdjustment();
  }

  boolean isOpen() {
    return open;
  }

  @SuppressWarnings("ReferenceEquality")
  void open(Outbound source, int stream, UnsafeBuffer memory, long address, int length) {
    if (this.source != source || byteBuffer() != memory.byteBuffer()) {
      this.source = source;
      wrap(memory);
    }
    open = true;
    this.stream = stream;
    this.length = capacity = length;
    this.address = addressOffset = address;
  }

  /** A write after this fails its bounds check, and so cannot spoil another message. */
  void end() {
    open = false;
    capacity = 0;
  }
}
