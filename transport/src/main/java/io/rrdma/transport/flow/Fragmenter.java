package io.rrdma.transport.flow;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.pool.LargeMessage;
import io.rrdma.transport.pool.LargeMessagePool;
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

  public boolean isEmpty() {
    return count == 0;
  }

  /** Whether the stream has a message under way, which nothing of that stream may pass. */
  public boolean holds(int stream) {
    return count > 0 && indexOf(stream) >= 0;
  }

  /**
   * Starts a message on a stream that holds none, and keeps what does not fit the buffers now.
   *
   * @param onReturn null to have that rest copied, or else what is run when the source is free
   */
  public boolean offer(
      int stream, DirectBuffer source, int offset, int length, @Nullable Runnable onReturn) {
    if (!fits(length) || !queue.reserve(Frames.BEGIN_BYTES)) {
      return false;
    }
    if (onReturn == null && copies.used() + length > ASSURED_BYTES && hostCopies.isFull()) {
      onNoHeap.run();
      return false;
    }
    LargeMessage message =
        onReturn == null
            ? pool.take(length)
            : new LargeMessage(new UnsafeBuffer(source, offset, length), onReturn);
    if (message == null) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The heap has no room for a message of " + length + " bytes: raise -Xmx, or send less");
    }
    message.start(stream, length);
    queue.buffer().putInt(queue.bodyOffset(), length, LITTLE_ENDIAN);
    queue.commit(Frames.BEGIN, stream, Frames.BEGIN_BYTES);
    boolean more = messages.isEmpty();
    while (more && message.position < length) {
      more = putFragment(message, source, offset);
    }
    int sent = message.position;
    if (sent == length) {
      pool.release(message);
    } else {
      if (onReturn == null) {
        message.bytes.putBytes(sent, source, offset + sent, length - sent);
        message.chargedBytes = Heap.footprint(message.bytes.capacity());
        copies.add(message.chargedBytes);
      }
      messages.add(message);
      count++;
    }
    return true;
  }

  public boolean discard(int stream) {
    int index = indexOf(stream);
    if (index < 0 || messages.get(index).position == DISCARDED) {
      return false;
    }
    messages.get(index).position = DISCARDED;
    return true;
  }

  /** Queues up to {@code limit} frames. */
  public void pump(int limit) {
    for (int i = 0; i < limit && !messages.isEmpty(); i++) {
      turn = turn < messages.size() ? turn : 0;
      LargeMessage message = messages.get(turn);
      if (!(message.position == DISCARDED
          ? putDiscard(message)
          : putFragment(message, message.bytes, 0))) {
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

  public void clear() {
    messages.forEach(this::free);
    messages.clear();
    count = 0;
  }

  @Override
  public String toString() {
    return "largeOut=" + messages.size();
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

  private boolean putFragment(LargeMessage message, DirectBuffer source, int start) {
    int left = message.length - message.position;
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
