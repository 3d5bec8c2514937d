package io.rrdma.verbs.iwarp;

import java.nio.ByteBuffer;

/** A connection's own copy of bytes that cannot stay in a shared buffer. It has none while idle. */
final class Leftover {
  private static final ByteBuffer NONE = ByteBuffer.allocate(0);

  private ByteBuffer bytes = NONE;

  int size() {
    return bytes.remaining();
  }

  boolean isEmpty() {
    return !bytes.hasRemaining();
  }

  /** The bytes, of which there must be some. Reading them from this buffer removes them. */
  ByteBuffer bytes() {
    return bytes;
  }

  /** Adds what remains of {@code more}, which must not be empty. */
  void append(ByteBuffer more) {
    int size = size() + more.remaining();
    if (size > bytes.capacity()) {
      ByteBuffer larger = ByteBuffer.allocate(Math.max(size, 2 * bytes.capacity()));
      bytes = isEmpty() ? larger : larger.put(bytes);
    } else {
      bytes.compact();
    }
    bytes.put(more).flip();
  }

  /** Gives the memory back, unless it is in use. */
  void trim() {
    if (isEmpty()) {
      clear();
    }
  }

  void clear() {
    bytes = NONE;
  }
}
