package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.quota.Quota;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Holds the large messages that are not yet sent in full, and sends a fragment of each in turn. One
 * that waits in a pool is named as soon as the peer has mapped that.
 */
public final class Fragmenter {
  /** What may wait beside the longest message, so that a peer that does not read costs little. */
  public static final int BESIDE_LONGEST_BYTES = 1 << 20;

  /** A buffer with less room than this is not worth a fragment. */
  private static final int MIN_FRAGMENT_BYTES = 64;

  private final SendQueue queue;
  private final @Nullable PoolWriter pools;
  private final int peerBudget;
  private final Quota copies;
  private final Consumer<ReadyTask> later;
  private final List<Unsent> messages = new ArrayList<>(0);
  private final Deque<Unsent> spares = new ArrayDeque<>(0);
  private int turn;

  /** The size of the list, which every small message asks for. */
  private int count;

  /**
   * Makes an empty one.
   *
   * @param copies is charged with the messages that wait in rooms
   * @param later runs a task after the present step
   */
  public Fragmenter(
      SendQueue queue,
      @Nullable PoolWriter pools,
      int peerBudget,
      Quota copies,
      Consumer<ReadyTask> later) {
    this.queue = queue;
    this.pools = pools;
    this.peerBudget = peerBudget;
    this.copies = copies;
    this.later = later;
  }

  boolean isEmpty() {
    return count == 0;
  }

  /** Whether the stream has a message under way, which nothing of that stream may pass. */
  boolean holds(int stream) {
    return count > 0 && indexOf(stream) >= 0;
  }

  /** Whether one more message of this length may be under way. */
  boolean fits(int length) {
    long sum = length;
    int longest = length;
    for (int i = 0; i < count; i++) {
      sum += messages.get(i).length;
      longest = Math.max(longest, messages.get(i).length);
    }
    return count < Frames.MAX_LARGE_MESSAGES
        && sum <= peerBudget
        && sum - longest <= BESIDE_LONGEST_BYTES;
  }

  Unsent newMessage(int stream, int length) {
    return (spares.isEmpty() ? new Unsent(spares) : spares.pop()).start(stream, length);
  }

  /**
   * Sends a new message's bytes from {@code at} on while there is room, unless others wait. Returns
   * how many of them it has sent.
   *
   * @param eager whether to fill every send there is, since the rest would have to be copied
   */
  int feed(Unsent message, int at, DirectBuffer source, int offset, int length, boolean eager) {
    boolean more = count == 0 && message.position == at;
    while (more && message.position < at + length && (eager || queue.takesFragments())) {
      more = putFragment(message, source, offset - at, at + length);
    }
    return Math.max(0, message.position - at);
  }

  /**
   * Takes over a message whose unsent bytes are in place. If there are none, a lender is not told.
   */
  void add(Unsent message) {
    if (message.position == message.length) {
      message.onReturn = null;
      release(message);
      return;
    }
    messages.add(message);
    count++;
    charge(message, 1);
  }

  boolean discard(int stream) {
    int index = indexOf(stream);
    if (index < 0 || messages.get(index).stage == Unsent.Stage.DISCARDED) {
      return false;
    } else if (messages.get(index).stage == Unsent.Stage.NEW) {
      remove(index);
    } else {
      messages.get(index).stage = Unsent.Stage.DISCARDED;
    }
    return true;
  }

  /** Takes up to {@code limit} steps, and returns whether a message has ended. */
  boolean pump(int limit) {
    int before = count;
    for (int i = 0, idle = 0; i < limit && idle < count && queue.takesFragments(); i++) {
      turn = turn < count ? turn : 0;
      Unsent message = messages.get(turn);
      if (awaitsPeer(message)) {
        idle++;
      } else if (step(message)) {
        idle = 0;
      } else {
        break;
      }
      if (message.stage == Unsent.Stage.DONE) {
        remove(turn);
      } else {
        turn++;
      }
    }
    return count < before;
  }

  /** Fills what is left of the open send, and one more. */
  boolean pumpOneSend() {
    return pump(queue.reserved() >= MIN_FRAGMENT_BYTES ? 2 : 1);
  }

  void clear() {
    while (count > 0) {
      remove(count - 1);
    }
  }

  @Override
  public String toString() {
    return "largeOut=" + count;
  }

  private boolean awaitsPeer(Unsent message) {
    return isNameable(message) && pools != null && !pools.isAttached() && !pools.isOverdue();
  }

  private boolean step(Unsent message) {
    if (message.stage == Unsent.Stage.DISCARDED) {
      if (!queue.reserve(0)) {
        return false;
      }
      queue.commit(Frames.DISCARD, message.stream, 0);
    } else if (isNameable(message) && pools != null && pools.isAttached()) {
      if (!queue.reserve(Frames.POOLED_BYTES)) {
        return false;
      }
      pools.name(Frames.POOLED, message.stream, message.slot, message.length, message.ticket);
      pools.countUnnamed(-1);
      message.slot = 0;
    } else {
      return putFragment(message, message.bytes, 0, message.length);
    }
    message.stage = Unsent.Stage.DONE;
    return true;
  }

  private boolean putFragment(Unsent message, DirectBuffer source, int start, int end) {
    int left = end - message.position;
    boolean first = message.stage == Unsent.Stage.NEW;
    int before = first ? Frames.BEGIN_BYTES + Frames.HEADER_BYTES : 0;
    if (!queue.reserve(before + Math.min(left, MIN_FRAGMENT_BYTES))) {
      return false;
    } else if (first) {
      Frames.putInt(queue.commit(Frames.BEGIN, message.stream, Frames.BEGIN_BYTES), message.length);
    }
    int length = Math.min(left, queue.reserved());
    queue.putFragment(message.stream, source, start + message.position, length);
    message.position += length;
    message.stage = message.position == message.length ? Unsent.Stage.DONE : Unsent.Stage.BEGUN;
    return true;
  }

  private void remove(int index) {
    Unsent message = messages.remove(index);
    count--;
    charge(message, -1);
    if (message.slot != 0 && pools != null) {
      pools.pool().cancel(message.slot, message.ticket);
    }
    release(message);
  }

  private void charge(Unsent message, int sign) {
    if (message.room != null) {
      copies.add((long) sign * message.length);
    } else if (message.slot != 0 && pools != null) {
      pools.countUnnamed(sign);
    }
  }

  private void release(Unsent message) {
    if (message.room != null) {
      message.room.release();
    }
    if (message.onReturn != null) {
      later.accept(message);
    } else {
      message.recycle();
    }
  }

  private static boolean isNameable(Unsent message) {
    return message.slot != 0 && message.stage == Unsent.Stage.NEW;
  }

  private int indexOf(int stream) {
    for (int i = 0; i < count; i++) {
      if (messages.get(i).stream == stream) {
        return i;
      }
    }
    return -1;
  }
}
