package io.rrdma.transport;

import io.rrdma.transport.flow.ClaimedRoom;
import org.agrona.MutableDirectBuffer;

/**
 * Room for one message, from {@link Connection#tryClaim}. One object serves any number of claims,
 * one after another, on the loop's thread.
 */
public final class Claim {
  private final ClaimedRoom room = new ClaimedRoom();

  public Claim() {}

  /**
   * The message's bytes and no others, from offset 0. Until the claim ends they are the caller's.
   */
  public MutableDirectBuffer buffer() {
    return room;
  }

  /** Always 0, for code that takes a buffer, an offset and a length. */
  public int offset() {
    return 0;
  }

  public int length() {
    return room.capacity();
  }

  /**
   * Sends the message.
   *
   * @throws IllegalStateException if the claim has ended, as it does with the loop's turn, or if
   *     its buffer was made to wrap other memory
   */
  public void commit() {
    room.commit();
  }

  /**
   * Like {@link #commit()}, but sends only the first so many bytes, for a message whose length was
   * not known at the claim.
   *
   * @throws IndexOutOfBoundsException if that is more than was claimed; the claim stays open
   */
  public void commit(int length) {
    room.commit(length);
  }

  /** Gives the room back. After the claim has ended this does nothing. */
  public void abort() {
    room.abort();
  }
}
