package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.WriteOrder;
import io.rrdma.verbs.driver.Copies;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Packs frames into sends. The open send takes frames until it is full or the turn ends. It then
 * leaves, or waits in order for a credit and for the writes that came before its frames.
 */
public final class SendQueue {
  private final Link link;
  private final Credits credits;
  private final WriteOrder writes;
  private final int narrowBytes;

  // The full sends that wait, oldest first. A barrier is how many writes must be posted before one.
  private final long[] addresses;
  private final int[] lengths;
  private final long[] barriers;
  private int head;
  private int tail;

  /** Where the send with the last fragment waits, if it does. */
  private int fragmentPlace;

  // The open send.
  private long start = Link.NO_ROOM;
  private int capacity;
  private int room;
  private long barrier;
  private int frames;
  private boolean alone;
  private long sentBytes;

  /** The count of sends that had been opened when the last fragment was put, and now. */
  private long lastFragment;

  private long opened;

  /**
   * Makes an empty queue.
   *
   * @param window how many sends may wait
   * @param capacity the longest send that is not wide, which fits a buffer at both ends
   */
  public SendQueue(Link link, Credits credits, WriteOrder writes, int window, int capacity) {
    this.link = link;
    this.credits = credits;
    this.writes = writes;
    this.capacity = narrowBytes = capacity;
    addresses = new long[BitUtil.findNextPositivePowerOfTwo(window)];
    lengths = new int[addresses.length];
    barriers = new long[addresses.length];
  }

  /** Posts the sends that may leave. One that may not stays open, for later turns' frames. */
  public void post() {
    sealAll();
    link.flush();
    alone = frames == 0 ? alone : frames == 1;
    frames = 0;
  }

  /** Posts a send of credits alone, which may pass the others, if it can go now. */
  public void postEmpty() {
    long address = credits.allowEmptySend() ? link.claimUrgent() : Link.NO_ROOM;
    if (address != Link.NO_ROOM) {
      Frames.finish(address, Frames.SEND_HEADER_BYTES, credits.spend());
      link.postUrgent();
    }
  }

  public boolean hasUnposted() {
    return head != tail || start != Link.NO_ROOM;
  }

  public boolean lacksCredits() {
    return hasUnposted() && !credits.allowFrames();
  }

  /** Like {@link #post}, in the middle of a step, which a device's refusal must not break off. */
  void postEarly() {
    sealAll();
    link.push();
  }

  int narrowBytes() {
    return narrowBytes;
  }

  /** The bytes of all sends so far, but those of a message that went alone. */
  long sentBytes() {
    return sentBytes;
  }

  /** The longest body of one frame for now, which is more while sends are wide. */
  int maxBody() {
    return nextCapacity() - Frames.SEND_HEADER_BYTES - Frames.HEADER_BYTES;
  }

  /**
   * Wide sends of fragments do not pile up for credits, since small messages would wait behind. One
   * may wait, or small messages that always do would starve the large ones.
   */
  boolean takesFragments() {
    return head == tail || head - fragmentPlace > 0 || link.wideBytes() == 0;
  }

  /**
   * Whether a large message does not fit the wide sends now, but will once the fragments before it
   * have left. Waiting for that saves a copy.
   */
  boolean willSoonTake(int length) {
    int needed = length / maxBody() + 1;
    int count = link.wideSends().count();
    int underWay = Math.min(count, link.completing());
    int room = Math.min(link.wideRooms(), credits.forFrames() + mostWaiting() - (tail - head));
    return needed > room
        && needed <= Math.min(count - 1, room + underWay)
        && opened - lastFragment < count - link.wideRooms() - 1;
  }

  /** Whether a frame of any length would find room. */
  boolean hasRoom() {
    return isBlank() || mayOpen();
  }

  /** Makes room for a frame with a body of at least this length, if the link has any. */
  boolean reserve(int length) {
    return length <= reserved() || open();
  }

  /** Like {@link #reserve}, for a frame that a timer sends, and only if nothing else is to go. */
  boolean reserveUnasked(int length) {
    return !hasUnposted() && reserve(length);
  }

  /** After {@link #reserve}, the longest body that the next frame may have. */
  int reserved() {
    return room - Frames.HEADER_BYTES;
  }

  /** After {@link #reserve}, the memory of the next frame. */
  UnsafeBuffer memory() {
    return link.claimed();
  }

  /** After {@link #reserve}, the address of the next frame's body. */
  long body() {
    return start + (capacity - room + Frames.HEADER_BYTES);
  }

  /** Ends the reserved frame, and returns the address of its body. */
  long commit(int type, int stream, int length) {
    long body = body();
    room -= Frames.HEADER_BYTES + length;
    barrier = writes.accepted;
    frames++;
    Frames.putHeader(body - Frames.HEADER_BYTES, type, stream, length);
    return body;
  }

  /** Fills and ends the reserved frame, from a range that the caller has checked. */
  void put(int type, int stream, DirectBuffer source, int offset, int length) {
    Copies.unchecked(source, offset, commit(type, stream, length), length);
  }

  void putFragment(int stream, DirectBuffer source, int offset, int length) {
    lastFragment = opened;
    fragmentPlace = tail;
    put(Frames.FRAGMENT, stream, source, offset, length);
  }

  /**
   * Sends a turn's first message at once, if the last turn that had frames had just one. It would
   * have nothing to share a send with, and someone is waiting for it.
   */
  boolean sendAlone(int stream, DirectBuffer source, int offset, int length) {
    if (!alone || frames > 0 || hasUnposted() || !mayLeave(writes.accepted) || !link.hasRoom()) {
      return false;
    }
    frames++;
    int bytes = Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES + length;
    int returned = credits.spendOnFrames();
    long send = link.claim(Frames.padded(bytes));
    Copies.unchecked(source, offset, send + bytes - length, length);
    Frames.putHeader(send + Frames.SEND_HEADER_BYTES, Frames.MESSAGE, stream, length);
    link.post(Frames.finish(send, bytes, returned));
    return true;
  }

  /** Prepares for a fault: drops the sends that wait for a write, since none will be posted. */
  void dropBehindWrites() {
    if (start != Link.NO_ROOM && barrier > writes.posted) {
      room = capacity - Frames.SEND_HEADER_BYTES;
      seal();
    }
    for (; head != tail && barriers[slot(tail - 1)] > writes.posted; tail--) {
      link.abandon();
    }
    writes.accepted = writes.posted;
    credits.onEnding();
  }

  private boolean open() {
    if (!mayOpen()) {
      return false;
    }
    seal();
    barrier = writes.accepted;
    capacity = nextCapacity();
    start = link.claim();
    room = capacity - Frames.SEND_HEADER_BYTES;
    opened++;
    return true;
  }

  private boolean mayOpen() {
    return tail - head < mostWaiting() && link.hasRoom();
  }

  /** One place is left for the open send. */
  private int mostWaiting() {
    return lengths.length - 1;
  }

  private int nextCapacity() {
    return Math.max(narrowBytes, link.wideBytes());
  }

  private void sealAll() {
    for (int at = slot(head); head != tail && mayLeave(barriers[at]); at = slot(++head)) {
      send(addresses[at], lengths[at]);
    }
    if (isBlank() || (head == tail && mayLeave(barrier))) {
      seal();
    }
  }

  private void seal() {
    if (isBlank()) {
      link.abandon();
    } else if (start == Link.NO_ROOM) {
      return;
    } else if (head == tail && mayLeave(barrier)) {
      send(start, capacity - room);
    } else {
      int at = slot(tail++);
      addresses[at] = start;
      lengths[at] = capacity - room;
      barriers[at] = barrier;
    }
    start = Link.NO_ROOM;
    room = 0;
  }

  private void send(long address, int length) {
    sentBytes += length;
    link.post(Frames.finish(address, length, credits.spendOnFrames()));
  }

  private boolean mayLeave(long writesBefore) {
    return credits.allowFrames() && writesBefore <= writes.posted;
  }

  /** Whether a send is open and has no frame, as after a claim that was aborted. */
  private boolean isBlank() {
    return room == capacity - Frames.SEND_HEADER_BYTES;
  }

  private int slot(int count) {
    return count & (lengths.length - 1);
  }
}
