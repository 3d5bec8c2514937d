package io.rrdma.transport.flow;

import static io.rrdma.transport.flow.FrameReader.violation;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.pool.LargeMessage;
import io.rrdma.transport.pool.LargeMessagePool;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;

/** Puts a peer's large messages together. One that finds no room is counted off and dropped. */
public final class Reassembler {
  private final Receiver receiver;
  private final LargeMessagePool pool;
  private final ReassemblyLimit limit;
  private final int maxMessageBytes;
  private final int budgetBytes;
  private final List<LargeMessage> messages = new ArrayList<>(0);
  private long announcedBytes;

  public Reassembler(
      Receiver receiver,
      LargeMessagePool pool,
      ReassemblyLimit limit,
      int maxMessageBytes,
      int budgetBytes) {
    this.receiver = receiver;
    this.pool = pool;
    this.limit = limit;
    this.maxMessageBytes = maxMessageBytes;
    this.budgetBytes = budgetBytes;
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
    announcedBytes += length;
    if (limit.tryTake(length)) {
      LargeMessage message = pool.take(stream, length);
      if (message != null) {
        messages.add(message);
        return;
      }
      limit.release(length);
    }
    messages.add(new LargeMessage(0).start(stream, length));
    receiver.onDropped(
        stream,
        new RdmaException(
            RdmaException.Reason.LIMIT_REACHED,
            "The receiver has no room for a message of %d bytes: raise its heap or maxReassemblyBytes (%d, of which %d are in use)"
                .formatted(length, limit.maxBytes(), limit.usedBytes())));
  }

  void append(int stream, DirectBuffer buffer, int offset, int length) {
    int index = require(stream);
    LargeMessage message = messages.get(index);
    if (length == 0 || length > message.length - message.position) {
      throw violation("it sent a fragment that is empty or runs past its message's end");
    }
    if (isKept(message)) {
      message.bytes.putBytes(message.position, buffer, offset, length);
    }
    message.position += length;
    message.stalledTicks = 0;
    if (message.position == message.length) {
      remove(index);
      if (isKept(message)) {
        receiver.onMessage(stream, message.bytes, 0, message.length);
      }
      free(message);
    }
  }

  void discard(int stream) {
    free(remove(require(stream)));
  }

  private LargeMessage remove(int index) {
    LargeMessage message = messages.remove(index);
    announcedBytes -= message.length;
    return message;
  }

  private void free(LargeMessage message) {
    if (isKept(message)) {
      limit.release(message.length);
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
