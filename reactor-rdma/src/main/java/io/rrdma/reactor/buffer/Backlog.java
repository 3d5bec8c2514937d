package io.rrdma.reactor.buffer;

import io.rrdma.transport.quota.Heap;
import org.agrona.ExpandableArrayBuffer;

/** The frames of one call that the transport has not taken yet, each after its length. */
public final class Backlog {

  private final ExpandableArrayBuffer frames;
  private int head;
  private int tail;

  /** Starts with a frame that was written in a borrowed buffer. */
  public Backlog(Scratch scratch, ExpandableArrayBuffer borrowed, int length) {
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

  public void add(ExpandableArrayBuffer borrowed, int length) {
    if (head > 0 && head >= tail - head) {
      frames.putBytes(0, frames.byteArray(), head, tail - head);
      tail -= head;
      head = 0;
    }
    frames.putInt(tail, length);
    frames.putBytes(tail + Scratch.START, borrowed.byteArray(), Scratch.START, length);
    tail += Scratch.START + length;
  }

  public boolean isEmpty() {
    return head == tail;
  }

  public ExpandableArrayBuffer buffer() {
    return frames;
  }

  public int firstOffset() {
    return head + Scratch.START;
  }

  public int firstLength() {
    return frames.getInt(head);
  }

  public void removeFirst() {
    head = firstOffset() + firstLength();
  }

  /** The heap that this takes, which is more than its frames. */
  public long footprint() {
    return Heap.footprint(frames.capacity());
  }

  /** Whether one frame is left, and is worth sending from where it is. */
  public boolean isOneLargeFrame() {
    return firstOffset() + firstLength() == tail && Scratch.isWorthKeeping(frames, firstLength());
  }
}
