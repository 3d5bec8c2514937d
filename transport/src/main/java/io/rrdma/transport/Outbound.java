package io.rrdma.transport;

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
  private final Tally tally;
  private final SendQueue queue;
  private final Fragmenter fragmenter;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private int limitBytes;
  private @Nullable Claim claim;
  private boolean claimed;
  private boolean fragmentsTurn;

  Outbound(LoopConnection connection, SendQueue queue, Fragmenter fragmenter, int maxMessageBytes) {
    this.connection = connection;
    this.queue = queue;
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

  boolean offer(int stream, DirectBuffer buffer, int offset, int length) {
    requireNoClaim();
    if (length > maxClaimBytes) {
      return offerLarge(stream, buffer, offset, length, null);
    }
    if (fragmenter.holds(stream) || !queue.reserve(length)) {
      return false;
    }
    queue.put(Frames.MESSAGE, stream, buffer, offset, length);
    tally.onSent(length);
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  boolean tryClaim(int stream, int length, Claim wanted) {
    requireNoClaim();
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
    if (fragmenter.holds(stream) || !queue.reserve(length)) {
      return false;
    }
    wanted.open(this, stream, queue.buffer(), queue.bodyOffset(), length);
    if (claim != wanted) {
      claim = wanted;
    }
    claimed = true;
    return true;
  }

  void commitClaim(int stream, int length) {
    abortClaim();
    queue.commit(Frames.MESSAGE, stream, length);
    tally.onSent(length);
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

  private void requireNoClaim() {
    if (claimed) {
      throw new IllegalStateException("The connection has an open claim: commit or abort it first");
    }
  }
}
