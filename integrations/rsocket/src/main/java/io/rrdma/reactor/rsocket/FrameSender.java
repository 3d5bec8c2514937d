package io.rrdma.reactor.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.verbs.RdmaException;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Offers frames to the connection in order, as its credits allow, and releases them. */
final class FrameSender {
  private static final int SMALL_BYTES = 2048;

  private final Connection connection;
  private final ByteBufAllocator allocator;
  private final Consumer<ByteBuf> onSent;
  private final Runnable wakeUp;
  private final FrameQueue queue;
  private final byte[] small = new byte[SMALL_BYTES];
  private final UnsafeBuffer smallView = new UnsafeBuffer(small);

  /** The frame that was back-pressured, which nothing may pass. */
  private @Nullable ByteBuf held;

  FrameSender(
      Connection connection, RSocketOptions options, Consumer<ByteBuf> onSent, Runnable wakeUp) {
    this.connection = connection;
    this.onSent = onSent;
    this.wakeUp = wakeUp;
    allocator = options.allocator;
    queue = new FrameQueue(options.maxQueuedBytes);
  }

  /** Takes over a frame from any thread. Returns false if it was dropped for lack of room. */
  boolean send(ByteBuf frame) {
    if (connection.inLoop() && held == null && queue.isEmpty()) {
      offer(frame);
    } else if (queue.isFull()) {
      frame.release();
      return false;
    } else {
      queue.add(frame);
      wakeUp.run();
    }
    return true;
  }

  /** Returns whether nothing waits any more. */
  boolean drain() {
    for (ByteBuf frame = held != null ? held : queue.poll(); frame != null; frame = queue.poll()) {
      held = null;
      if (!offer(frame)) {
        return false;
      }
    }
    return true;
  }

  void end() {
    queue.end();
    if (held != null) {
      held.release();
      held = null;
    }
  }

  private boolean offer(ByteBuf given) {
    int length = given.readableBytes();
    ByteBuf frame = length <= SMALL_BYTES || given.nioBufferCount() == 1 ? given : flatten(given);
    UnsafeBuffer view = smallView;
    if (length <= SMALL_BYTES) {
      frame.getBytes(frame.readerIndex(), small, 0, length);
    } else {
      view = new UnsafeBuffer(frame.nioBuffer().slice());
    }
    try {
      if (connection.offer(0, view, 0, length) == OfferResult.BACK_PRESSURED) {
        held = frame.retain();
        return false;
      }
      onSent.accept(frame);
      return true;
    } catch (RdmaException e) {
      connection.abort(e);
      return true;
    } finally {
      frame.release();
    }
  }

  /** RSocket composes a frame of its header and the payload's buffers. */
  private ByteBuf flatten(ByteBuf parts) {
    try {
      int length = parts.readableBytes();
      return allocator.ioBuffer(length, length).writeBytes(parts, parts.readerIndex(), length);
    } finally {
      parts.release();
    }
  }
}
