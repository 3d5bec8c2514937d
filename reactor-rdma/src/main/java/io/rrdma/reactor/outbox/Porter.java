package io.rrdma.reactor.outbox;

import static io.rrdma.reactor.outbox.Scratch.START;

import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;

/**
 * Gives a session's frames to the transport, and keeps those that it does not take in their call's
 * backlog. For the loop's thread.
 */
final class Porter {
  /** Whoever decides whose turn it is. */
  interface Listener {
    /** The exchange has a backlog, which needs a {@link #flush}. */
    void onHeld(Exchange exchange);

    void onRoomFreed();

    /** The transport can never take the exchange's backlog. */
    void giveUp(Exchange exchange, RdmaException cause);
  }

  /** Whether the connection takes nothing at all until it is writable again. */
  boolean full;

  private final Connection connection;
  private final Loop loop;
  private final Budget budget;
  private final Scratch scratch;
  private final InPlaceWriter inPlace;
  private final Listener listener;
  private final int maxClaimBytes;

  Porter(Connection connection, Budget budget, InPlaceWriter inPlace, Listener listener) {
    this.connection = connection;
    this.budget = budget;
    this.inPlace = inPlace;
    this.listener = listener;
    loop = connection.loop();
    scratch = Scratch.of(loop);
    maxClaimBytes = connection.maxClaimBytes();
  }

  boolean isToBeLent(ExpandableArrayBuffer frame, int length) {
    return length > maxClaimBytes && Scratch.isWorthKeeping(frame, length);
  }

  /** Sends or holds a borrowed frame, and ends the loan. */
  void send(Exchange exchange, ExpandableArrayBuffer frame, int end) {
    try {
      if (!trySend(exchange, frame, end - START)) {
        hold(exchange, frame, end - START);
      }
    } finally {
      scratch.giveBack(frame);
    }
  }

  boolean trySend(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    if (full || exchange.backlog != null) {
      return false;
    }
    if (isToBeLent(frame, length)) {
      scratch.giveUp(frame); // If the transport does not take the frame, its backlog adopts it.
      return lend(exchange, frame, START, length);
    }
    return offer(exchange, frame, START, length);
  }

  void hold(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    FrameBacklog backlog = exchange.backlog;
    long before = 0;
    if (backlog == null) {
      backlog = new FrameBacklog(scratch, frame, length);
      exchange.backlog = backlog;
    } else {
      before = backlog.footprint();
      backlog.add(frame, length);
    }
    if (backlog.footprint() != before) {
      budget.resize(exchange, backlog, before, backlog.footprint());
    }
    listener.onHeld(exchange);
  }

  boolean flush(Exchange exchange, FrameBacklog backlog) {
    ExpandableArrayBuffer frames = backlog.buffer();
    for (; !backlog.isEmpty(); backlog.removeFirst()) {
      int length = backlog.firstLength();
      if (length > maxClaimBytes && backlog.isOneLargeFrame()) {
        boolean lent = lend(exchange, frames, backlog.firstOffset(), length);
        if (lent) {
          free(exchange, backlog);
        }
        return lent;
      }
      if (!offer(exchange, frames, backlog.firstOffset(), length)) {
        return false;
      }
    }
    free(exchange, backlog);
    scratch.recycle(frames);
    return true;
  }

  /** A message that is made only once it has room is written in place. */
  boolean takesAnother(Exchange exchange) {
    try {
      return inPlace.fits(exchange.id, exchange.lastBytes);
    } catch (RdmaException noMemory) {
      return takes(exchange.id); // The next message will say so, if it is as large.
    }
  }

  /** Forgets the frames that the transport has not taken. */
  void forget(Exchange exchange) {
    FrameBacklog backlog = exchange.backlog;
    if (backlog != null) {
      free(exchange, backlog);
      scratch.recycle(backlog.buffer());
    }
  }

  private boolean lend(Exchange exchange, ExpandableArrayBuffer frame, int offset, int length) {
    long bytes = Heap.footprint(frame.capacity());
    Runnable onReturn =
        () -> {
          budget.lend(-bytes);
          scratch.recycle(frame);
          listener.onRoomFreed();
        };
    if (connection.lend(exchange.id, frame, offset, length, onReturn) == OfferResult.ACCEPTED) {
      budget.lend(bytes);
      exchange.onSent(length, maxClaimBytes);
      return true;
    }
    full = !takes(CallFrames.CONTROL_STREAM);
    return false;
  }

  private boolean offer(Exchange exchange, DirectBuffer buffer, int offset, int length) {
    try {
      if (connection.offer(exchange.id, buffer, offset, length) == OfferResult.ACCEPTED) {
        exchange.onSent(length, maxClaimBytes);
        return true;
      }
    } catch (RdmaException noHeap) {
      loop.execute(() -> listener.giveUp(exchange, noHeap));
      return false;
    }
    // A large message, or one behind it, may have to wait while the others can go on.
    boolean large = length > maxClaimBytes || exchange.sentLarge;
    full = !large || !takes(CallFrames.CONTROL_STREAM);
    return false;
  }

  private boolean takes(int stream) {
    return inPlace.fits(stream, 1);
  }

  private void free(Exchange exchange, FrameBacklog backlog) {
    exchange.backlog = null;
    budget.resize(exchange, backlog, backlog.footprint(), 0);
    listener.onRoomFreed();
  }
}
