package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Copies;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection's messages. Each method that offers one returns whether it was taken. Ranges
 * are the caller's to check.
 */
public final class Outbound {
  private final SendQueue queue;
  private final Fragmenter fragmenter;
  private final Agenda agenda;
  private final Tally tally;
  private final Runnable requireLoop;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private int limitBytes;

  /**
   * The longest message that needs only room, or -1 while a claim or a large message may be in its
   * way.
   */
  private int joinBytes;

  private @Nullable ClaimedRoom claim;
  private boolean claimed;
  private boolean fragmentsTurn;

  public Outbound(
      SendQueue queue,
      Fragmenter fragmenter,
      Agenda agenda,
      Tally tally,
      Runnable requireLoop,
      int maxMessageBytes) {
    this.queue = queue;
    this.fragmenter = fragmenter;
    this.agenda = agenda;
    this.tally = tally;
    this.requireLoop = requireLoop;
    this.maxMessageBytes = maxMessageBytes;
    maxClaimBytes = Math.min(maxMessageBytes, queue.maxBody());
    limitBytes = maxMessageBytes;
    joinBytes = maxClaimBytes;
  }

  public int maxClaimBytes() {
    return maxClaimBytes;
  }

  public void allowHeadroom() {
    limitBytes = maxMessageBytes + Hello.HEADROOM_BYTES;
  }

  public boolean isWritable() {
    return queue.hasRoom() || agenda.answer(false);
  }

  public boolean offer(int stream, DirectBuffer buffer, int offset, int length) {
    if (length <= joinBytes && length <= queue.reserved()) {
      queue.put(Frames.MESSAGE, stream, buffer, offset, length);
    } else if (length <= joinBytes && queue.sendAlone(stream, buffer, offset, length)) {
      agenda.flushLater();
    } else if (length > maxClaimBytes) {
      return offerLarge(stream, buffer, offset, length, null);
    } else if (reserve(stream, length)) {
      queue.put(Frames.MESSAGE, stream, buffer, offset, length);
    } else {
      return false;
    }
    tally.onSent(length);
    return true;
  }

  /** For a message over {@link #maxClaimBytes}, as {@link Fragmenter#offer}. */
  public boolean offerLarge(
      int stream, DirectBuffer buffer, int offset, int length, @Nullable Runnable onReturn) {
    prepareFor(length);
    return answer(fragmenter.offer(stream, buffer, offset, length, onReturn), length);
  }

  public boolean offer(int stream, DirectBuffer[] parts, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
      sum += parts[i].capacity();
    }
    prepareFor(sum);
    int length = (int) sum;
    if (length > maxClaimBytes) {
      return answer(fragmenter.offer(stream, parts, count, length), length);
    }
    if (!reserve(stream, length)) {
      return false;
    }
    long at = queue.commit(Frames.MESSAGE, stream, length);
    for (int i = 0; i < count; at += parts[i++].capacity()) {
      Copies.unchecked(parts[i], 0, at, parts[i].capacity());
    }
    return answer(true, length);
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  public boolean tryClaim(int stream, int length, ClaimedRoom wanted) {
    if (wanted.isOpen()) {
      throw new IllegalStateException("This claim is still open: commit or abort it first");
    }
    if (length < 0) {
      throw new IllegalArgumentException("A claim's length is negative: " + length);
    }
    if (length > maxClaimBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A claim of %d bytes exceeds the %d that fit a buffer: use offer, or raise bufferBytes at both ends"
              .formatted(length, maxClaimBytes));
    }
    claimed = reserve(stream, length);
    if (claimed) {
      joinBytes = -1;
      wanted.open(this, stream, queue.memory(), queue.body(), length);
      if (claim != wanted) {
        claim = wanted;
      }
    }
    return claimed;
  }

  /** Gives up the stream's large message, and returns whether there was one. */
  public boolean discard(int stream) {
    return fragmenter.discard(stream) && agenda.answer(true);
  }

  /** Adds a frame of the closing handshake, if there is room. */
  public boolean put(int type, byte[] body) {
    if (!queue.reserve(body.length)) {
      return false;
    }
    queue.put(type, 0, new UnsafeBuffer(body), 0, body.length);
    return true;
  }

  /** Whether the stream has a large message that is not yet sent in full. */
  public boolean holds(int stream) {
    return fragmenter.holds(stream);
  }

  public boolean hasLargeMessages() {
    return !fragmenter.isEmpty();
  }

  /** Fills the room that there is with fragments. */
  public void pump() {
    endClaim();
    fragmenter.pump(Integer.MAX_VALUE);
  }

  /** Gives every second freed room to the large messages, so that small ones cannot starve them. */
  public void share(int freed) {
    for (int i = 0; i < freed && !claimed; i++) {
      fragmentsTurn = !fragmentsTurn;
      if (fragmentsTurn) {
        fragmenter.pumpOneSend();
      }
    }
  }

  /** Posts before the turn's end. */
  public void post() {
    requireNoClaim();
    queue.post();
  }

  /** Ends a claim that was left open, before anything else is written where it points. */
  public void endClaim() {
    if (claimed && claim != null) {
      claim.end();
      claimed = false;
    }
    joinBytes = fragmenter.isEmpty() ? maxClaimBytes : -1;
  }

  /** Drops what a connection that has given up will not send. */
  public void abandon() {
    endClaim();
    fragmenter.clear();
    queue.dropBehindWrites();
  }

  @Override
  public String toString() {
    return fragmenter.toString();
  }

  void commitClaim(int stream, int length) {
    abortClaim();
    queue.commit(Frames.MESSAGE, stream, length);
    tally.onSent(length);
  }

  void abortClaim() {
    requireLoop.run();
    endClaim();
  }

  private boolean reserve(int stream, int length) {
    requireNoClaim();
    return agenda.answer(!fragmenter.holds(stream) && queue.reserve(length));
  }

  private boolean answer(boolean taken, int length) {
    endClaim();
    if (taken) {
      tally.onSent(length);
    }
    return agenda.answer(taken);
  }

  private void prepareFor(long length) {
    requireNoClaim();
    agenda.flushLater(); // Even an offer that throws may have opened a send.
    if (length > limitBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A message of %d bytes exceeds the limit of %d: send less, or raise maxMessageBytes at both ends"
              .formatted(length, maxMessageBytes));
    }
  }

  private void requireNoClaim() {
    if (claimed) {
      throw new IllegalStateException("The connection has an open claim: commit or abort it first");
    }
  }
}
