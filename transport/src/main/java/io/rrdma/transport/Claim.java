package io.rrdma.transport;

import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Room for one message in a send buffer, from {@link Connection#tryClaim}. One object serves any
 * number of claims, one after another, on the loop's thread.
 */
public final class Claim {
  private final ClaimView view = new ClaimView();
  private @Nullable Outbound source;
  private int stream;
  private int length;
  private long address;
  private boolean open;

  public Claim() {}

  /**
   * The message's bytes and no others, from offset 0. Until the claim ends they are the caller's.
   */
  public MutableDirectBuffer buffer() {
    return view;
  }

  /** Always 0, for code that takes a buffer, an offset and a length. */
  public int offset() {
    return 0;
  }

  public int length() {
    return view.capacity();
  }

  /**
   * Sends the message.
   *
   * @throws IllegalStateException if the claim has ended, as it does with the loop's turn, or if
   *     its buffer was made to wrap other memory
   */
  public void commit() {
    if (!open || source == null) {
      throw new IllegalStateException(
          "This claim has ended: commit once, after tryClaim and before the loop's turn ends");
    }
    if (view.addressOffset() != address || view.capacity() != length) {
      // The send buffer would go out with the bytes of earlier messages, to other peers too.
      source.abortClaim();
      throw new IllegalStateException(
          "The claim's buffer wraps other memory, so nothing was sent: copy into it with putBytes");
    }
    source.commitClaim(this, stream, length);
  }

  /** Gives the room back. After the claim has ended this does nothing. */
  public void abort() {
    if (open && source != null) {
      source.abortClaim();
    }
  }

  boolean isOpen() {
    return open;
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  void open(Outbound source, int stream, UnsafeBuffer buffer, long address, int length) {
    if (this.source != source) {
      this.source = source;
    }
    open = true;
    this.stream = stream;
    this.length = length;
    this.address = address;
    view.show(buffer, address, length);
  }

  /** A write after this fails its bounds check, and so cannot spoil another message. */
  void end() {
    open = false;
    view.hide();
  }
}
