package io.rrdma.netty.stream;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import java.util.ArrayDeque;
import java.util.Deque;
import org.agrona.DirectBuffer;

/** Copies of the bytes that must wait, packed into buffers of the channel's allocator. */
final class ByteChunks {
  private static final int LEAST_BYTES = 256;
  private static final int MOST_BYTES = 64 << 10;

  private final ChannelConfig config;
  private final ByteViews views;
  private final Deque<ByteBuf> chunks = new ArrayDeque<>(0);
  private int size;

  ByteChunks(ChannelConfig config, ByteViews views) {
    this.config = config;
    this.views = views;
  }

  boolean isEmpty() {
    return size == 0;
  }

  void append(DirectBuffer source, int offset, int length) {
    for (int done = 0; done < length; ) {
      ByteBuf last = chunks.peekLast();
      if (last == null || !last.isWritable()) {
        int capacity = Math.clamp(Math.max(size, length - done), LEAST_BYTES, MOST_BYTES);
        last = config.getAllocator().ioBuffer(capacity);
        chunks.add(last);
      }
      int copied = views.copy(source, offset + done, length - done, last);
      done += copied;
      size += copied;
    }
  }

  /** Takes over a buffer whose bytes come before all the others. */
  void prepend(ByteBuf buffer) {
    size += buffer.readableBytes();
    chunks.addFirst(buffer);
  }

  /** The oldest bytes. Only {@link #skip} may consume them. */
  ByteBuf first() {
    return chunks.getFirst();
  }

  /** Drops bytes of {@link #first}. */
  void skip(int length) {
    size -= length;
    if (!first().skipBytes(length).isReadable()) {
      chunks.removeFirst().release();
    }
  }

  /** Moves bytes to a buffer, until that is full. */
  void moveTo(ByteBuf target) {
    while (!isEmpty() && target.isWritable()) {
      ByteBuf first = first();
      int length = Math.min(first.readableBytes(), target.writableBytes());
      target.writeBytes(first, first.readerIndex(), length);
      skip(length);
    }
  }

  /** Drops all, and returns how many bytes that were. */
  int clear() {
    int dropped = size;
    size = 0;
    for (ByteBuf chunk; (chunk = chunks.poll()) != null; ) {
      chunk.release();
    }
    return dropped;
  }
}
