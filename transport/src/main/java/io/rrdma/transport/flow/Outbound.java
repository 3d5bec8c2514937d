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
  private final LargeOutbound large;
  private final Batch batch;
  private final Agenda agenda;
  private final Tally tally;
  private final Runnable requireLoop;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private int limitBytes;

  /**
   * The longest message that needs only room, or -1 while a claim, a batch or a large message may
   * be in its way.
   */
  private int joinBytes;

  private @Nullable ClaimedRoom claim;
  private boolean claimed;
  private boolean claimedLarge;
  private boolean fragmentsTurn;

  public Outbound(
      SendQueue queue,
      Fragmenter fragmenter,
      LargeOutbound large,
      Batch batch,
      Agenda agenda,
      Tally tally,
      Runnable requireLoop,
      int maxMessageBytes) {
    this.queue = queue;
    this.fragmenter = fragmenter;
    this.large = large;
    this.batch = batch;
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

  public int pieceBytes() {
    return Math.min(maxMessageBytes, Math.max(queue.maxBody(), large.pieceBytes()));
  }

  public void allowHeadroom() {
    limitBytes = maxMessageBytes + Hello.HEADROOM_BYTES;
  }

  public boolean isWritable() {
    if (batch.takes(maxClaimBytes)) {
      return true;
    } else if (!claimed && batch.isFlooding()) {
      settle();
      agenda.flushLater(); // What follows may open a send or a batch.
      if (fragmenter.isEmpty() && !batch.open()) {
        return agenda.answer(false);
      } else if (batch.isOpen()) {
        joinBytes = -1;
        return true;
      }
    }
    return queue.hasRoom() || agenda.answer(false);
  }

  public boolean offer(int stream, DirectBuffer buffer, int offset, int length) {
    if (length <= joinBytes && length <= queue.reserved()) {
      queue.put(Frames.MESSAGE, stream, buffer, offset, length);
    } else if (length <= joinBytes && queue.sendAlone(stream, buffer, offset, length)) {
      agenda.flushLater();
    } else if (length > maxClaimBytes && isLarge(length)) {
      return offerLarge(stream, buffer, offset, length);
    } else if (reserve(stream, length)) {
      Copies.unchecked(buffer, offset, commit(stream, length), length);
    } else {
      return false;
    }
    tally.onSent(length);
    return true;
  }

  /** Runs {@code onReturn} at once, unless a part of the message has to wait where it is. */
  public boolean lend(int stream, DirectBuffer buffer, int offset, int length, Runnable onReturn) {
    boolean taken;
    if (length <= maxClaimBytes || !isLarge(length)) {
      taken = offer(stream, buffer, offset, length);
    } else if (openLarge(stream, length, LargeOutbound.Use.LEND)) {
      large.borrow(buffer, offset, length, onReturn);
      if (commitLarge(stream, length)) {
        return true;
      }
      taken = true;
    } else {
      taken = false;
    }
    if (taken) {
      onReturn.run();
    }
    return taken;
  }

  public boolean offer(int stream, DirectBuffer[] parts, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
      sum += parts[i].capacity();
    }
    int length = (int) Math.min(sum, Integer.MAX_VALUE);
    if (isLarge(sum)) {
      if (!openLarge(stream, length, LargeOutbound.Use.OFFER)) {
        return false;
      }
      for (int i = 0, at = 0; i < count; at += parts[i++].capacity()) {
        large.write(at, parts[i], 0, parts[i].capacity());
      }
      commitLarge(stream, length);
      return true;
    }
    if (!reserve(stream, length)) {
      return false;
    }
    long at = commit(stream, length);
    for (int i = 0; i < count; at += parts[i++].capacity()) {
      Copies.unchecked(parts[i], 0, at, parts[i].capacity());
    }
    tally.onSent(length);
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  public boolean tryClaim(int stream, int length, ClaimedRoom wanted) {
    if (wanted.isOpen()) {
      throw new IllegalStateException("This claim is still open: commit or abort it first");
    }
    if (length < 0) {
      throw new IllegalArgumentException("A claim's length is negative: " + length);
    }
    if (length > maxClaimBytes && isLarge(length)) {
      claimed = claimedLarge = openLarge(stream, length, LargeOutbound.Use.CLAIM);
      if (claimed) {
        wanted.open(this, stream, large.memory(), large.address(), length);
      }
    } else if (reserve(stream, length)) {
      claimed = true;
      if (batch.isOpen()) {
        wanted.open(this, stream, batch.memory(), batch.body(), length);
      } else {
        wanted.open(this, stream, queue.memory(), queue.body(), length);
      }
    }
    if (claimed) {
      joinBytes = -1;
      if (claim != wanted) {
        claim = wanted;
      }
    }
    return claimed;
  }

  /** Gives up the stream's large message, and returns whether there was one. */
  public boolean discard(int stream) {
    boolean found = fragmenter.discard(stream);
    if (found) {
      agenda.onRoomMade();
    }
    return found;
  }

  /** The longest body that {@link #put} takes. */
  public int maxBody() {
    return queue.narrowBytes() - Frames.SEND_HEADER_BYTES - Frames.HEADER_BYTES;
  }

  /** Adds a frame of the closing handshake, if there is room. */
  public boolean put(int type, byte[] body) {
    if (!queue.reserve(body.length)) {
      return false;
    }
    queue.put(type, 0, new UnsafeBuffer(body), 0, body.length);
    return true;
  }

  public boolean hasLargeMessages() {
    return !fragmenter.isEmpty();
  }

  /** Fills the room that there is with fragments. */
  public void pump() {
    settle();
    batch.onTurnEnded();
    if (!fragmenter.isEmpty() && fragmenter.pump(Integer.MAX_VALUE)) {
      agenda.onRoomMade();
    }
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
    settle();
    queue.post();
  }

  /** Ends a claim that was left open and sends the batch, before any frame of another kind. */
  public void settle() {
    batch.close();
    dropClaim();
  }

  private void dropClaim() {
    if (claimed && claim != null) {
      claim.end();
      claimed = false;
    }
    if (claimedLarge) {
      claimedLarge = false;
      large.abort();
    }
    joinBytes = fragmenter.isEmpty() && !batch.isOpen() ? maxClaimBytes : -1;
  }

  /** Drops what a connection that has given up will not send. */
  public void abandon() {
    settle();
    fragmenter.clear();
    queue.dropBehindWrites();
  }

  @Override
  public String toString() {
    return fragmenter.toString();
  }

  void commitClaim(int stream, int length) {
    requireLoop.run();
    if (!claimedLarge) {
      commit(stream, length);
    } else if (length <= maxClaimBytes && queue.reserve(length)) {
      Copies.unchecked(large.address(), queue.commit(Frames.MESSAGE, stream, length), length);
    } else {
      claimedLarge = false;
      large.commit(stream, length);
    }
    dropClaim();
    tally.onSent(length);
  }

  void abortClaim() {
    requireLoop.run();
    dropClaim();
  }

  private boolean reserve(int stream, int length) {
    requireNoClaim();
    if (batch.takes(length)) {
      return true;
    }
    if (batch.isOpen()) {
      settle();
    }
    if (!fragmenter.isEmpty()) {
      return agenda.answer(!fragmenter.holds(stream) && queue.reserve(length));
    } else if (!batch.prepareFor(length)) {
      agenda.flushLater(); // It may have opened a send.
      return agenda.answer(false);
    }
    joinBytes = batch.isOpen() ? -1 : joinBytes;
    return agenda.answer(batch.isOpen() || queue.reserve(length));
  }

  /** After {@link #reserve}, ends a message's frame and returns the address of its body. */
  private long commit(int stream, int length) {
    return batch.isOpen()
        ? batch.commit(stream, length)
        : queue.commit(Frames.MESSAGE, stream, length);
  }

  private boolean offerLarge(int stream, DirectBuffer buffer, int offset, int length) {
    if (!openLarge(stream, length, LargeOutbound.Use.OFFER)) {
      return false;
    }
    large.write(0, buffer, offset, length);
    commitLarge(stream, length);
    return true;
  }

  private boolean openLarge(int stream, int length, LargeOutbound.Use use) {
    requireNoClaim();
    settle();
    agenda.flushLater(); // Even an offer that is refused may have opened a send.
    return agenda.answer(large.open(stream, length, use));
  }

  /** Returns whether the message still needs the bytes that it has borrowed. */
  private boolean commitLarge(int stream, int length) {
    boolean borrowing = large.commit(stream, length);
    settle();
    tally.onSent(length);
    return borrowing;
  }

  /** Whether a message exceeds a send. Throws if it exceeds the limit. */
  private boolean isLarge(long length) {
    if (length > limitBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A message of %d bytes exceeds the limit of %d: send less, or raise maxMessageBytes at both ends"
              .formatted(length, maxMessageBytes));
    }
    return length > queue.maxBody();
  }

  private void requireNoClaim() {
    if (claimed) {
      throw new IllegalStateException("The connection has an open claim: commit or abort it first");
    }
  }
}
