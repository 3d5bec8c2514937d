package io.rrdma.transport.flow;

import static io.rrdma.transport.frame.Frames.violation;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.Room;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Puts a peer's large messages together, each in a room. A message is charged with the bytes that
 * have arrived, whatever length it announced. One that finds no room is counted off and dropped.
 */
public final class Reassembler {
  /** A message is charged up to this many times what has arrived, so that it seldom is. */
  private static final int GROWTH = 4;

  private static final int FIRST_CHARGE_BYTES = 4096;

  /**
   * The bounds of what arrives.
   *
   * @param quota the part of {@code maxReassemblyBytes} that the peer's host has
   */
  public record Bounds(
      Quota quota, long maxReassemblyBytes, int maxMessageBytes, int budgetBytes) {}

  /** A message under way. One object serves many, one after another. */
  private static final class Arriving {
    int stream;
    int length;
    int position;

    /** Heartbeat ticks since its last fragment came. */
    int stalledTicks;

    int chargedBytes;

    /** Null if it is dropped. */
    @Nullable Room room;
  }

  private final Receiver receiver;
  private final RoomPool rooms;
  private final Keeper keeper;
  private final Bounds bounds;
  private final Quota quota;
  private final List<Arriving> messages = new ArrayList<>(0);
  private final Deque<Arriving> spares = new ArrayDeque<>(0);
  private long announcedBytes;
  private long allowedBytes = Long.MAX_VALUE;

  public Reassembler(Receiver receiver, RoomPool rooms, Keeper keeper, Bounds bounds) {
    this.receiver = receiver;
    this.rooms = rooms;
    this.keeper = keeper;
    this.bounds = bounds;
    quota = bounds.quota;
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
    return bounds.maxMessageBytes;
  }

  boolean isEmpty() {
    return messages.isEmpty();
  }

  /** Checks a message's length, and that it does not pass its stream's large one. */
  void admit(int stream, int length) {
    if (length < 0 || length > bounds.maxMessageBytes) {
      throw violation("it sent a message of " + length + " bytes, over the agreed limit");
    }
    if (announcedBytes > 0 && indexOf(stream) >= 0) {
      throw violation("it started a message on stream " + stream + " inside another");
    }
  }

  /** Whether a large message is within this end's limits. If not, it is reported as dropped. */
  boolean wants(int stream, int length) {
    if (announcedBytes + length > allowedBytes) {
      report(stream, length, "it takes only " + allowedBytes + " until it has admitted the sender");
    } else if (length > bounds.maxReassemblyBytes) {
      reportFull(stream, length);
    } else {
      return true;
    }
    return false;
  }

  void begin(int stream, int length) {
    admit(stream, length);
    if (length == 0
        || announcedBytes + length > bounds.budgetBytes
        || messages.size() == Frames.MAX_LARGE_MESSAGES) {
      throw violation("it started a large message that is empty or exceeds its budget");
    }
    boolean wanted = wants(stream, length);
    Arriving message = spares.isEmpty() ? new Arriving() : spares.pop();
    message.stream = stream;
    message.length = length;
    message.position = message.stalledTicks = 0;
    messages.add(message);
    announcedBytes += length;
    if (wanted && charge(message, 1)) {
      try {
        message.room = rooms.take(length);
      } catch (RdmaException noMemory) {
        free(message);
        report(stream, length, String.valueOf(noMemory.getMessage()));
      }
    }
  }

  void append(int stream, DirectBuffer buffer, int offset, int length) {
    int index = require(stream);
    Arriving message = messages.get(index);
    if (length == 0 || length > message.length - message.position) {
      throw violation("it sent a fragment that is empty or runs past its message's end");
    }
    int end = message.position + length;
    Room room = message.room;
    if (room != null && (end <= message.chargedBytes || charge(message, end))) {
      room.use(end);
      room.bytes.putBytes(message.position, buffer, offset, length);
    }
    message.position = end;
    message.stalledTicks = 0;
    if (end == message.length) {
      remove(index);
      room = message.room;
      if (room != null && keeper.deliver(receiver, stream, room.bytes, 0, end, room, 0)) {
        message.room = null;
      }
      free(message);
    }
  }

  void discard(int stream) {
    free(remove(require(stream)));
  }

  /** Charges a message with at least so many bytes, or else drops it. */
  private boolean charge(Arriving message, int needed) {
    int bytes = message.length;
    while (bytes / GROWTH >= Math.max(needed, FIRST_CHARGE_BYTES)) {
      bytes = Math.ceilDiv(bytes, GROWTH);
    }
    quota.add(-message.chargedBytes);
    message.chargedBytes = quota.fits(bytes) ? bytes : 0;
    quota.add(message.chargedBytes);
    if (message.chargedBytes == 0) {
      free(message);
      reportFull(message.stream, message.length);
    }
    return message.chargedBytes > 0;
  }

  private void reportFull(int stream, int length) {
    report(
        stream,
        length,
        "raise its maxReassemblyBytes (%d, of which the sender's host uses %d)"
            .formatted(bounds.maxReassemblyBytes, quota.used()));
  }

  private void report(int stream, int length, String why) {
    receiver.onDropped(
        stream,
        new RdmaException(
            RdmaException.Reason.LIMIT_REACHED,
            "The receiver has no room for a message of " + length + " bytes: " + why));
  }

  private Arriving remove(int index) {
    Arriving message = messages.remove(index);
    announcedBytes -= message.length;
    spares.push(message);
    return message;
  }

  private void free(Arriving message) {
    quota.add(-message.chargedBytes);
    message.chargedBytes = 0;
    if (message.room != null) {
      message.room.release();
      message.room = null;
    }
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
