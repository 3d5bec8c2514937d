package io.rrdma.transport;

import io.rrdma.transport.flow.Express;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Takes the application's messages for an open connection. */
final class Outbound {
  private final LoopConnection connection;
  private final Channel channel;
  private final Tally tally;
  private final SendQueue queue;
  private final Express express;
  private final Fragmenter fragmenter;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private int limitBytes;
  private @Nullable Claim claim;
  private boolean claimed;
  private boolean fragmentsTurn;

  /** Whether whatever fits the open buffer may join it, with no other check and no new flush. */
  private boolean appending;

  Outbound(
      LoopConnection connection,
      Channel channel,
      SendQueue queue,
      Express express,
      Fragmenter fragmenter,
      int maxMessageBytes) {
    this.connection = connection;
    this.channel = channel;
    this.queue = queue;
    this.express = express;
    this.fragmenter = fragmenter;
    this.maxMessageBytes = maxMessageBytes;
    tally = connection.worker.tally;
    maxClaimBytes = Math.min(maxMessageBytes, queue.maxBody());
    limitBytes = maxMessageBytes;
  }

  int maxMessageBytes() {
    return maxMessageBytes;
  }

  int maxClaimBytes() {
    return maxClaimBytes;
  }

  void allowHeadroom() {
    limitBytes = maxMessageBytes + Hello.HEADROOM_BYTES;
  }

  OfferResult offer(int stream, DirectBuffer buffer, int offset, int length) {
    if (appending && !claimed && queue.tryPut(stream, buffer, offset, length)) {
      tally.onSent(length);
      return OfferResult.ACCEPTED;
    }
    if (express.isFree()
        && !claimed
        && length <= maxClaimBytes
        && express.trySend(stream, buffer, offset, length)) {
      tally.onSent(length);
      return channel.answer(true);
    }
    return offerQueued(stream, buffer, offset, length);
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  OfferResult tryClaim(int stream, int length, Claim wanted) {
    if (wanted.isOpen()) {
      throw new IllegalStateException("This claim is still open: commit or abort it first");
    }
    boolean appends = appending && !claimed && length >= 0 && queue.hasRoom(length);
    if (!appends && channel.answer(reserveClaim(stream, length)) != OfferResult.ACCEPTED) {
      return OfferResult.BACK_PRESSURED;
    }
    wanted.open(this, stream, queue.buffer(), queue.bodyAddress(), length);
    if (claim != wanted) {
      claim = wanted;
    }
    claimed = true;
    return OfferResult.ACCEPTED;
  }

  void commitClaim(Claim open, int stream, int length) {
    connection.requireLoop();
    if (appending) {
      queue.commit(Frames.MESSAGE, stream, length);
    } else if (!(express.isFree() && express.trySend(stream, open.buffer(), 0, length))) {
      queue.commit(Frames.MESSAGE, stream, length);
      startAppending();
    }
    open.end();
    claimed = false;
    tally.onSent(length);
  }

  /** To be called once the channel is no longer listed for a flush. */
  void endTurn() {
    appending = false;
  }

  void abortClaim() {
    connection.requireLoop();
    endClaim();
  }

  /** Ends a claim that was left open, before anything else is written where it points. */
  void endClaim() {
    if (claimed && claim != null) {
      claim.end();
      claimed = false;
    }
  }

  /**
   * Gives every second buffer that comes free to the large messages, so that a flood of small ones
   * cannot starve them.
   */
  void shareFreedBuffer() {
    fragmentsTurn = !fragmentsTurn;
    if (fragmentsTurn && !claimed) {
      fragmenter.pump(2);
    }
  }

  boolean offerLarge(
      int stream, DirectBuffer buffer, int offset, int length, @Nullable Runnable onReturn) {
    appending = false;
    if (length > limitBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A message of %d bytes exceeds the limit of %d: send less, or raise maxMessageBytes at both ends"
              .formatted(length, maxMessageBytes));
    }
    if (fragmenter.holds(stream) || !fragmenter.offer(stream, buffer, offset, length, onReturn)) {
      return false;
    }
    tally.onSent(length);
    return true;
  }

  /** With its assertions this is too long to be inlined, and must stay so: see OutOfLineTest. */
  private OfferResult offerQueued(int stream, DirectBuffer buffer, int offset, int length) {
    assert connection.inLoop()
        : Thread.currentThread().getName() + " is not the loop of " + channel;
    assert connection.isOpen() : connection + " takes nothing: " + connection.phase;
    assert !appending || claimed || !queue.hasRoom(length) : length + " bytes fit " + queue;
    assert offset >= 0 && length >= 0 && length <= buffer.capacity() - offset
        : length + " bytes at " + offset + " exceed the source's " + buffer.capacity();
    assert !appending || fragmenter.isEmpty() : "A message may pass a large one: " + fragmenter;
    assert maxClaimBytes <= queue.maxBody() : maxClaimBytes + " bytes exceed " + queue.maxBody();
    requireNoClaim();
    if (length > maxClaimBytes) {
      return channel.answer(offerLarge(stream, buffer, offset, length, null));
    }
    if (fragmenter.holds(stream) || !queue.reserve(length)) {
      return channel.answer(false);
    }
    queue.put(Frames.MESSAGE, stream, buffer, offset, length);
    startAppending();
    tally.onSent(length);
    return channel.answer(true);
  }

  private boolean reserveClaim(int stream, int length) {
    requireNoClaim();
    if (length < 0) {
      throw new IllegalArgumentException("A claim's length is negative: " + length);
    }
    if (length > maxClaimBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A claim of %d bytes exceeds the %d that fit a buffer: use offer, or raise bufferBytes at both ends"
              .formatted(length, maxClaimBytes));
    }
    return !fragmenter.holds(stream) && queue.reserve(length);
  }

  private void startAppending() {
    appending = fragmenter.isEmpty() && maxClaimBytes == queue.maxBody();
  }

  private void requireNoClaim() {
    if (claimed) {
      throw new IllegalStateException("The connection has an open claim: commit or abort it first");
    }
  }
}
