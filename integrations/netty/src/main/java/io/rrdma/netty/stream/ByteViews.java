package io.rrdma.netty.stream;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Shows ranges of Netty's buffers as the transport's, without a copy, until it is cleared. */
final class ByteViews {
  private static final byte[] NOTHING = {};

  final UnsafeBuffer[] parts;
  int count;
  int bytes;

  ByteViews(int capacity) {
    parts = new UnsafeBuffer[capacity];
    Arrays.setAll(parts, _ -> new UnsafeBuffer(NOTHING));
  }

  /** Adds as much of a range as there are parts for, and returns whether that was all. */
  boolean add(ByteBuf buffer, int index, int length) {
    if (count == parts.length) {
      return false;
    } else if (buffer.hasMemoryAddress()) {
      next(length).wrap(buffer.memoryAddress() + index, length);
    } else if (buffer.hasArray()) {
      next(length).wrap(buffer.array(), buffer.arrayOffset() + index, length);
    } else if (buffer.nioBufferCount() == 1) {
      add(buffer.internalNioBuffer(index, length), length);
    } else {
      for (ByteBuffer component : buffer.nioBuffers(index, length)) {
        if (count == parts.length) {
          return false;
        } else if (component.hasRemaining()) {
          add(component, component.remaining());
        }
      }
    }
    return true;
  }

  /** Adds so many bytes from the buffer's position on. There must be a part for them. */
  void add(ByteBuffer buffer, int length) {
    next(length).wrap(buffer, buffer.position(), length);
  }

  /** Appends bytes to a buffer, as many as fit, and returns how many. Nothing may be shown. */
  int copy(DirectBuffer source, int offset, int length, ByteBuf target) {
    int copied = 0;
    try {
      add(target, target.writerIndex(), Math.min(length, target.writableBytes()));
      for (int i = 0; i < count; copied += parts[i++].capacity()) {
        parts[i].putBytes(0, source, offset + copied, parts[i].capacity());
      }
    } finally {
      clear();
    }
    target.writerIndex(target.writerIndex() + copied);
    return copied;
  }

  void clear() {
    for (; count > 0; count--) {
      parts[count - 1].wrap(NOTHING);
    }
    bytes = 0;
  }

  private UnsafeBuffer next(int length) {
    bytes += length;
    return parts[count++];
  }
}
