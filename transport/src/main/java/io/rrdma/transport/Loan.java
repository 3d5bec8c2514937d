package io.rrdma.transport;

import io.rrdma.transport.room.KeptBytes;
import org.agrona.DirectBuffer;

/**
 * A message that is kept beyond its handler, by {@link Connection#keep}. Its bytes stay as they are
 * until it is released, even if its connection, its peer or its transport ends first. Any thread
 * may read and release it. One object serves any number of loans, one after another.
 */
public final class Loan implements AutoCloseable {
  private final KeptBytes bytes = new KeptBytes();

  public Loan() {}

  /** The kept bytes and no others, from offset 0. It is empty while nothing is kept. */
  public DirectBuffer buffer() {
    return bytes;
  }

  public int length() {
    return bytes.capacity();
  }

  /** Whether it holds a message that is not yet released. */
  public boolean isHeld() {
    return bytes.isHeld();
  }

  /** Gives the message back. If none is held, this does nothing. */
  public void release() {
    bytes.release();
  }

  /** The same as {@link #release}. */
  @Override
  public void close() {
    release();
  }
}
