package io.rrdma.reactor.outbox;

import io.rrdma.transport.quota.Heap;
import org.agrona.ExpandableArrayBuffer;

/** The frames of one call that the transport has not taken yet, each after its length. */
final class FrameBacklog {
  private final ExpandableArrayBuffer frames;
  private int head;
  private int tail;

  /** What the budget counts of this as a stream's. */
  long streamedBytes;

  /** Starts with a frame that was written in a borrowed buffer. */
  FrameBacklog(Scratch scratch, ExpandableArrayBuffer borrowed, int length) {
    if (Scratch.isWorthKeeping(borrowed, length)) {
      scratch.giveUp(borrowed);
      frames = borrowed;
      frames.putInt(0, length);
      tail = Scratch.START + length;
    } else {
      frames = scratch.takeSpare(Scratch.START + length);
      add(borrowed, length);
    }
  }

  void add(ExpandableArrayBuffer borrowed, int length) {
    if (head > 0 && head >= tail - head) {
      frames.putBytes(0, frames.byteArray(), head, tail - head);
      tail -= head;
      head = 0;
    }
    frames.putInt(tail, length);
    frames.putBytes(tail + Scratch.START, borrowed.byteArray(), Scratch.START, length);
    tail += Scratch.START + length;
  }

  boolean isEmpty() {
    return head == tail;
  }

  ExpandableArrayBuffer buffer() {
    return frames;
  }

  int firstOffset() {
    return head + Scratch.START;
  }

  int firstLength() {
    return frames.getInt(head);
  }

  void removeFirst() {
    head = firstOffset() + firstLength();
  }

  /** The heap that this takes, which is more than its frames. */
  long footprint() {
    return Heap.footprint(frames.capacity());
  }

  /** Whether one frame is left, and is worth sending from where it is. */
  boolean isOneLargeFrame() {
    return firstOffset() + firstLength() == tail && Scratch.isWorthKeeping(frames, firstLength());
  }
}
