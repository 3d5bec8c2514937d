package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Sends the messages that exceed a buffer, a fragment of each in turn. */
public final class Fragmenter {
  /** What may wait beside the longest message, so that a peer that does not read costs little. */
  public static final int BESIDE_LONGEST_BYTES = 1 << 20;

  /** A buffer with less room than this is not worth a fragment. */
  private static final int MIN_FRAGMENT_BYTES = 64;

  private static final int DISCARDED = -1;

  /** A connection may always keep a copy of this size, whatever the others keep. */
  private static final long ASSURED_BYTES = Heap.BYTES / 4096;

  private final SendQueue queue;
  private final LargeMessagePool pool;
  private final int peerBudget;
  private final Quota hostCopies;
  private final Quota copies;
  private final Runnable onNoHeap;
  private final List<LargeMessage> messages = new ArrayList<>(0);
  private int turn;

  /** The size of the list, which every small message asks for. */
  private int count;

  /**
   * Makes an empty one.
   *
   * @param hostCopies bounds the copies that wait for the peer's host
   * @param onNoHeap is run when that has refused a message, since no completion need follow
   */
  public Fragmenter(
      SendQueue queue, LargeMessagePool pool, int peerBudget, Quota hostCopies, Runnable onNoHeap) {
    this.hostCopies = hostCopies;
    this.onNoHeap = onNoHeap;
    copies = hostCopies.part(hostCopies.limit() / 8);
    this.queue = queue;
    this.pool = pool;
    this.peerBudget = peerBudget;
  }

  boolean isEmpty() {
    return count == 0;
  }

  /** Whether the stream has a message under way, which nothing of that stream may pass. */
  boolean holds(int stream) {
    return count > 0 && indexOf(stream) >= 0;
  }

  /**
   * Starts a message unless its stream holds one, and keeps what does not fit the sends now.
   *
   * @param onReturn null to have that rest copied, or else what is run when it is free, if there is
   *     any
   */
  boolean offer(
      int stream, DirectBuffer source, int offset, int length, @Nullable Runnable onReturn) {
    LargeMessage lent =
        onReturn == null
            ? null
            : new LargeMessage(new UnsafeBuffer(source, offset, length), onReturn);
    LargeMessage message = begin(stream, length, lent);
    if (message != null) {
      feed(message, 0, source, offset, length);
    }
    return message != null && keepRest(message);
  }

  boolean offer(int stream, DirectBuffer[] parts, int partCount, int length) {
    LargeMessage message = begin(stream, length, null);
    for (int i = 0, at = 0; message != null && i < partCount; at += parts[i++].capacity()) {
      feed(message, at, parts[i], 0, parts[i].capacity());
    }
    return message != null && keepRest(message);
  }

  boolean discard(int stream) {
    int index = indexOf(stream);
    if (index < 0 || messages.get(index).position == DISCARDED) {
      return false;
    }
    messages.get(index).position = DISCARDED;
    return true;
  }

  /** Queues up to {@code limit} frames. */
  void pump(int limit) {
    for (int i = 0; i < limit && !messages.isEmpty(); i++) {
      turn = turn < messages.size() ? turn : 0;
      LargeMessage message = messages.get(turn);
      if (!(message.position == DISCARDED
          ? putDiscard(message)
          : putFragment(message, message.bytes, 0, message.length))) {
        break;
      }
      if (message.position == message.length) {
        count--;
        free(messages.remove(turn));
      } else {
        turn++;
      }
    }
  }

  /** Fills what is left of the open send, and one more. */
  void pumpOneSend() {
    pump(queue.reserved() >= MIN_FRAGMENT_BYTES ? 2 : 1);
  }

  void clear() {
    messages.forEach(this::free);
    messages.clear();
    count = 0;
  }

  @Override
  public String toString() {
    return "largeOut=" + messages.size();
  }

  private @Nullable LargeMessage begin(int stream, int length, @Nullable LargeMessage lent) {
    if (holds(stream) || !fits(length) || !queue.reserve(Frames.BEGIN_BYTES)) {
      return null;
    }
    if (lent == null && copies.used() + length > ASSURED_BYTES && hostCopies.isFull()) {
      onNoHeap.run();
      return null;
    }
    LargeMessage message = lent == null ? pool.take(length) : lent;
    if (message == null) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The heap has no room for a message of " + length + " bytes: raise -Xmx, or send less");
    }
    Frames.putInt(queue.commit(Frames.BEGIN, stream, Frames.BEGIN_BYTES), length);
    return message.start(stream, length);
  }

  /**
   * Takes the message's bytes from {@code at} on: into sends while there is room, then as a copy.
   */
  private void feed(LargeMessage message, int at, DirectBuffer source, int offset, int length) {
    boolean more = count == 0 && message.position == at;
    while (more && message.position < at + length) {
      more = putFragment(message, source, offset - at, at + length);
    }
    int sent = Math.max(0, message.position - at);
    if (message.onReturn == null) {
      message.bytes.putBytes(at + sent, source, offset + sent, length - sent);
    }
  }

  private boolean keepRest(LargeMessage message) {
    if (message.position < message.length) {
      message.chargedBytes =
          message.onReturn == null ? Heap.footprint(message.bytes.capacity()) : 0;
      copies.add(message.chargedBytes);
      messages.add(message);
      count++;
    } else if (message.onReturn == null) {
      pool.release(message);
    }
    return true;
  }

  private void free(LargeMessage message) {
    copies.add(-message.chargedBytes);
    pool.release(message);
  }

  private boolean fits(int length) {
    long sum = length;
    int longest = length;
    for (int i = 0; i < messages.size(); i++) {
      sum += messages.get(i).length;
      longest = Math.max(longest, messages.get(i).length);
    }
    return messages.size() < Frames.MAX_LARGE_MESSAGES
        && sum <= peerBudget
        && sum - longest <= BESIDE_LONGEST_BYTES;
  }

  private boolean putFragment(LargeMessage message, DirectBuffer source, int start, int end) {
    int left = end - message.position;
    if (!queue.reserve(Math.min(left, MIN_FRAGMENT_BYTES))) {
      return false;
    }
    int length = Math.min(left, queue.reserved());
    queue.put(Frames.FRAGMENT, message.stream, source, start + message.position, length);
    message.position += length;
    return true;
  }

  private boolean putDiscard(LargeMessage message) {
    if (!queue.reserve(0)) {
      return false;
    }
    queue.commit(Frames.DISCARD, message.stream, 0);
    message.position = message.length;
    return true;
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
