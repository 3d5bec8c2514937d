package io.rrdma.verbs.iwarp;

import java.nio.ByteBuffer;

/**
 * A connection's own copy of bytes that cannot stay in a shared buffer. It has little while idle.
 */
final class Leftover {
  private static final int KEPT_BYTES = 512;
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

  /** Puts the first {@code count} parts, which have {@code size} bytes, before what is there. */
  void prepend(ByteBuffer[] parts, int count, int size) {
    ByteBuffer all = ByteBuffer.allocate(size + size());
    for (int i = 0; i < count; i++) {
      all.put(parts[i]);
    }
    bytes = all.put(bytes).flip();
  }

  void skip(int count) {
    bytes.position(bytes.position() + count);
  }

  /** Gives the memory back, unless it is in use or too little to be worth the garbage. */
  void trim() {
    if (isEmpty() && bytes.capacity() > KEPT_BYTES) {
      clear();
    }
  }

  void clear() {
    bytes = NONE;
  }
}
