package io.rrdma.transport.flow;

import static io.rrdma.transport.frame.Frames.violation;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;

/**
 * Puts a peer's large messages together. A message's room grows with the bytes that have arrived,
 * whatever length it announced. One that finds no room is counted off and dropped.
 */
public final class Reassembler {
  /** Room grows by this factor, so that a message is copied a third of its length in all. */
  private static final int GROWTH = 4;

  /** A spare costs nothing to take, so it may be this many times what has arrived. */
  private static final long SPARE_FACTOR = 256;

  private static final int FIRST_ROOM_BYTES = 4096;

  private final Receiver receiver;
  private final LargeMessagePool pool;
  private final Quota quota;
  private final long maxReassemblyBytes;
  private final int maxMessageBytes;
  private final int budgetBytes;
  private final List<LargeMessage> messages = new ArrayList<>(0);
  private long announcedBytes;
  private long allowedBytes = Long.MAX_VALUE;

  /**
   * Makes an empty one.
   *
   * @param quota the part of {@code maxReassemblyBytes} that the peer's host has
   */
  public Reassembler(
      Receiver receiver,
      LargeMessagePool pool,
      Quota quota,
      long maxReassemblyBytes,
      int maxMessageBytes,
      int budgetBytes) {
    this.receiver = receiver;
    this.pool = pool;
    this.quota = quota;
    this.maxReassemblyBytes = maxReassemblyBytes;
    this.maxMessageBytes = maxMessageBytes;
    this.budgetBytes = budgetBytes;
  }

  /** Drops any message with which the lengths of those under way would exceed this. */
  public void allow(long bytes) {
    allowedBytes = bytes;
  }

  /** Counts a heartbeat tick, and returns for how many the most neglected message has not grown. */
  public int tick() {
    int longest = 0;
    for (int i = 0; i < messages.size(); i++) {
      longest = Math.max(longest, ++messages.get(i).stalledTicks);
    }
    return longest;
  }

  public void clear() {
    while (!messages.isEmpty()) {
      free(remove(messages.size() - 1));
    }
  }

  @Override
  public String toString() {
    return "largeIn=" + messages.size();
  }

  int maxMessageBytes() {
    return maxMessageBytes;
  }

  boolean isEmpty() {
    return messages.isEmpty();
  }

  /** Checks a message's length, and that it does not pass its stream's large one. */
  void admit(int stream, int length) {
    if (length < 0 || length > maxMessageBytes) {
      throw violation("it sent a message of " + length + " bytes, over the agreed limit");
    }
    if (announcedBytes > 0 && indexOf(stream) >= 0) {
      throw violation("it started a message on stream " + stream + " inside another");
    }
  }

  void begin(int stream, int length) {
    admit(stream, length);
    if (length == 0
        || announcedBytes + length > budgetBytes
        || messages.size() == Frames.MAX_LARGE_MESSAGES) {
      throw violation("it started a large message that is empty or exceeds its budget");
    }
    boolean allowed = announcedBytes + length <= allowedBytes;
    LargeMessage message =
        allowed && length <= maxReassemblyBytes ? takeRoom(length, 1) : new LargeMessage(0);
    messages.add(message.start(stream, length));
    announcedBytes += length;
    if (!allowed) {
      drop(message, "it takes only " + allowedBytes + " until it has admitted the sender");
    } else {
      charge(message);
    }
  }

  void append(int stream, DirectBuffer buffer, int offset, int length) {
    int index = require(stream);
    LargeMessage message = messages.get(index);
    if (length == 0 || length > message.length - message.position) {
      throw violation("it sent a fragment that is empty or runs past its message's end");
    }
    int end = message.position + length;
    if (isKept(message) && end > message.bytes.capacity()) {
      message = grow(index, end);
    }
    if (isKept(message)) {
      message.bytes.putBytes(message.position, buffer, offset, length);
    }
    message.position = end;
    message.stalledTicks = 0;
    if (end == message.length) {
      remove(index);
      try {
        if (isKept(message)) {
          receiver.onMessage(stream, message.bytes, 0, end);
        }
      } finally {
        free(message);
      }
    }
  }

  void discard(int stream) {
    free(remove(require(stream)));
  }

  /** Moves a message into room for at least so many bytes, or else drops it. */
  private LargeMessage grow(int index, int needed) {
    LargeMessage old = messages.get(index);
    quota.add(-old.chargedBytes);
    old.chargedBytes = 0;
    LargeMessage grown = takeRoom(old.length, needed);
    grown.start(old.stream, old.length).position = old.position;
    messages.set(index, grown);
    if (isKept(grown)) {
      grown.bytes.putBytes(0, old.bytes, 0, old.position);
    }
    charge(grown);
    pool.release(old);
    return grown;
  }

  private void charge(LargeMessage message) {
    if (isKept(message)) {
      message.chargedBytes = Heap.footprint(Math.min(message.length, message.bytes.capacity()));
      quota.add(message.chargedBytes);
    } else {
      drop(
          message,
          "raise its heap or maxReassemblyBytes (%d, of which the sender's host uses %d)"
              .formatted(maxReassemblyBytes, quota.used()));
    }
  }

  /** Returns a message with no room if there is none. */
  private LargeMessage takeRoom(int length, int needed) {
    int capacity = length;
    while (capacity / GROWTH >= Math.max(needed, FIRST_ROOM_BYTES)) {
      capacity = Math.ceilDiv(capacity, GROWTH);
    }
    LargeMessage room =
        length <= SPARE_FACTOR * needed && fits(length)
            ? pool.takeSpare(length, 2L * length)
            : null;
    if (room == null && fits(capacity)) {
      room = pool.take(capacity);
    }
    return room != null ? room : new LargeMessage(0);
  }

  private boolean fits(int capacity) {
    long bytes = Heap.footprint(capacity);
    return quota.fits(bytes) && quota.fitsHeap(bytes);
  }

  private void drop(LargeMessage message, String why) {
    receiver.onDropped(
        message.stream,
        new RdmaException(
            RdmaException.Reason.LIMIT_REACHED,
            "The receiver has no room for a message of " + message.length + " bytes: " + why));
  }

  private LargeMessage remove(int index) {
    LargeMessage message = messages.remove(index);
    announcedBytes -= message.length;
    return message;
  }

  private void free(LargeMessage message) {
    if (isKept(message)) {
      quota.add(-message.chargedBytes);
      pool.release(message);
    }
  }

  private static boolean isKept(LargeMessage message) {
    return message.bytes.capacity() > 0;
  }

  private int require(int stream) {
    int index = indexOf(stream);
    if (index < 0) {
      throw violation("it continued a message on stream " + stream + " that it never began");
    }
    return index;
  }

  private int indexOf(int stream) {
    for (int i = 0; i < messages.size(); i++) {
      if (messages.get(i).stream == stream) {
        return i;
      }
    }
    return -1;
  }
}
