package io.rrdma.reactor.rsocket;

import io.netty.buffer.ByteBuf;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Frames that wait for the loop, which alone takes them. Any thread may add. */
final class FrameQueue {
  /** About what the objects of a frame take, so that small frames count too. */
  private static final int OVERHEAD_BYTES = 512;

  private final Queue<ByteBuf> frames = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();
  private final long maxBytes;
  private volatile boolean ended;

  FrameQueue(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  boolean isEmpty() {
    return bytes.get() == 0;
  }

  boolean isFull() {
    return bytes.get() >= maxBytes;
  }

  /** Takes over the frame's reference. */
  void add(ByteBuf frame) {
    bytes.addAndGet(weight(frame));
    frames.add(frame);
    if (ended) {
      releaseAll();
    }
  }

  @Nullable ByteBuf poll() {
    ByteBuf frame = ended ? null : frames.poll();
    if (frame != null) {
      bytes.addAndGet(-weight(frame));
    }
    return frame;
  }

  /** Releases the frames that wait, and any that are added later. */
  void end() {
    ended = true;
    releaseAll();
  }

  private void releaseAll() {
    for (ByteBuf frame = frames.poll(); frame != null; frame = frames.poll()) {
      bytes.addAndGet(-weight(frame));
      frame.release();
    }
  }

  private static long weight(ByteBuf frame) {
    return (long) frame.readableBytes() + OVERHEAD_BYTES;
  }
}
