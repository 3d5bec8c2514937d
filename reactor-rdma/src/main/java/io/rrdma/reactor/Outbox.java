package io.rrdma.reactor;

import static io.rrdma.reactor.buffer.Scratch.START;

import io.rrdma.reactor.buffer.Backlog;
import io.rrdma.reactor.buffer.Scratch;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.loop.LoopBound;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.LinkedHashSet;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;

/**
 * Gives a session's frames to the transport. A frame that is back-pressured waits in its call's
 * backlog, and the calls that wait take turns when there is room again. For the loop's thread.
 */
final class Outbox extends ReadyTask {
  /** About a default window. */
  private static final int BATCH_BYTES = 128 << 10;

  final Scratch scratch;
  final Budget budget;
  private final Session session;
  private final Connection connection;
  private final LoopBound bound;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private final LinkedHashSet<Exchange> waiting = new LinkedHashSet<>();
  private final Claim probe = new Claim();

  /** Whether the connection takes nothing at all until it is writable again. */
  private boolean full;

  Outbox(Session session, Connection connection, Scratch scratch, Budget budget) {
    this.session = session;
    this.connection = connection;
    bound = (LoopBound) connection;
    this.scratch = scratch;
    this.budget = budget;
    maxMessageBytes = connection.maxMessageBytes();
    maxClaimBytes = connection.maxClaimBytes();
  }

  /** Whether the exchange may produce more now. If not, it will be resumed. */
  boolean hasRoom(Exchange exchange) {
    if (!full
        && exchange.backlog == null
        && !budget.isTight()
        && (!exchange.sentLarge || takes(exchange.id))) {
      exchange.sentLarge = false;
      return true;
    }
    await(exchange);
    return false;
  }

  /** How much to ask of one source at a time, so that all of them together fit the budget. */
  long batchBytes() {
    return Math.min(BATCH_BYTES, budget.slack() / Math.max(1, session.openCalls()));
  }

  /**
   * Sends a NEXT or LAST frame, and returns its length.
   *
   * @throws RdmaException if it cannot be encoded, is too large, or finds no room to wait in
   */
  <T> int sendMessage(Exchange exchange, int type, Codec<T> codec, T message) {
    ExpandableArrayBuffer frame = scratch.borrow();
    int length = encode(codec, message, frame, Frames.putType(frame, START, type)) - START;
    if (!trySend(exchange, frame, length)) {
      holdMessage(exchange, frame, length);
    } else if (type == Frames.LAST) {
      onWorkSent();
    }
    return length;
  }

  /** Adds a message to a borrowed frame, and returns the frame's end. A failure ends the loan. */
  <T> int encode(Codec<T> codec, T message, ExpandableArrayBuffer frame, int offset) {
    int length;
    try {
      length = codec.encode(message, frame, offset);
      if (length < 0 || length > frame.capacity() - offset) {
        throw new IllegalStateException(
            "it returned a length of " + length + " that it never wrote");
      }
    } catch (Throwable e) {
      scratch.giveBack(frame);
      throw Errors.codecFailed("write", e);
    }
    if (length > maxMessageBytes) {
      scratch.giveBack(frame);
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A message of %d bytes is over the limit of %d: split it, or raise"
                  .formatted(length, maxMessageBytes)
              + " rrdma.transport.maxMessageBytes on both ends");
    }
    return offset + length;
  }

  /** A request or its reply has gone to the transport, and the peer can start on it. */
  void onWorkSent() {
    bound.onWorkOffered();
  }

  void sendBare(Exchange exchange, int type) {
    ExpandableArrayBuffer frame = scratch.borrow();
    send(exchange, frame, Frames.putType(frame, START, type));
  }

  /** Sends nothing for a count of 0. */
  void sendDemand(Exchange exchange, long count) {
    if (count > 0) {
      ExpandableArrayBuffer frame = scratch.borrow();
      send(exchange, frame, Frames.putDemand(frame, START, count));
    }
  }

  void sendFailure(Exchange exchange, Failure failure) {
    ExpandableArrayBuffer frame = scratch.borrow();
    send(exchange, frame, failure.put(frame, START));
  }

  /** Sends or holds a borrowed frame whatever the budget says, and ends the loan. */
  void send(Exchange exchange, ExpandableArrayBuffer frame, int end) {
    if (!trySend(exchange, frame, end - START)) {
      hold(exchange, frame, end - START);
    }
  }

  /** Forgets all that the exchange has not sent in full. */
  void drop(Exchange exchange) {
    forget(exchange);
    if (exchange.backlog != null) {
      free(exchange, exchange.backlog);
    }
    if (exchange.sentLarge) {
      exchange.sentLarge = false;
      connection.discard(exchange.id);
    }
  }

  /** Stops resuming an exchange that has nothing left to send. */
  void forget(Exchange exchange) {
    if (exchange.waiting) {
      exchange.waiting = false;
      waiting.remove(exchange);
    }
  }

  int waitingCount() {
    return waiting.size();
  }

  void onWritable() {
    full = false;
    onReady();
  }

  @Override
  protected void onReady() {
    for (int turns = waiting.size(); turns > 0 && !full && !waiting.isEmpty(); turns--) {
      Exchange exchange = waiting.removeFirst();
      exchange.waiting = false;
      if (exchange.backlog == null || flush(exchange, exchange.backlog)) {
        exchange.resume();
      } else {
        await(exchange);
      }
      if (full && exchange.waiting && exchange.keepsPlace()) {
        waiting.addFirst(exchange);
      }
    }
  }

  private boolean trySend(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    if (full || exchange.backlog != null) {
      return false;
    }
    if (length > maxClaimBytes && Scratch.isWorthKeeping(frame, length)) {
      return lend(exchange, frame, length);
    }
    if (!offer(exchange, frame, START, length)) {
      return false;
    }
    scratch.giveBack(frame);
    return true;
  }

  /** If the transport does not take the frame, its backlog adopts the buffer. */
  private boolean lend(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    scratch.giveUp(frame);
    if (bound.lend(exchange.id, frame, START, length, () -> scratch.recycle(frame))) {
      exchange.sentLarge = true;
      return true;
    }
    full = !takes(Frames.CONTROL_STREAM);
    return false;
  }

  private boolean offer(Exchange exchange, DirectBuffer buffer, int offset, int length) {
    try {
      if (connection.offer(exchange.id, buffer, offset, length) == OfferResult.ACCEPTED) {
        exchange.sentLarge = length > maxClaimBytes;
        return true;
      }
    } catch (RdmaException noHeap) {
      session.execute(() -> giveUp(exchange, noHeap));
      return false;
    }
    // A large message, or one behind it, may have to wait while the others can go on.
    boolean large = length > maxClaimBytes || exchange.sentLarge;
    full = !large || !takes(Frames.CONTROL_STREAM);
    return false;
  }

  private void giveUp(Exchange exchange, RdmaException cause) {
    if (exchange.backlog == null) {
      return;
    }
    if (exchange instanceof Exchange.OfCall call) {
      drop(call);
      call.ended = false; // Whatever end it had decided on has gone with the backlog.
      call.onMessageFailed(cause);
    } else {
      session.abort(cause);
    }
  }

  private boolean takes(int stream) {
    if (connection.tryClaim(stream, 1, probe) != OfferResult.ACCEPTED) {
      return false;
    }
    probe.abort();
    return true;
  }

  private void holdMessage(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    RdmaException refusal = budget.refusal();
    if (refusal == null) {
      try {
        hold(exchange, frame, length);
        return;
      } catch (OutOfMemoryError e) {
        refusal = Errors.noHeap(e);
      }
    }
    scratch.giveBack(frame);
    throw refusal;
  }

  private void hold(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    Backlog backlog = exchange.backlog;
    int before = 0;
    if (backlog == null) {
      backlog = new Backlog(scratch, frame, length);
      exchange.backlog = backlog;
    } else {
      before = backlog.footprint();
      backlog.add(frame, length);
    }
    scratch.giveBack(frame);
    if (backlog.footprint() != before) {
      budget.resize(backlog, before, backlog.footprint());
    }
    await(exchange);
  }

  private boolean flush(Exchange exchange, Backlog backlog) {
    for (; !backlog.isEmpty(); backlog.removeFirst()) {
      if (!offer(exchange, backlog.buffer(), backlog.firstOffset(), backlog.firstLength())) {
        return false;
      }
    }
    free(exchange, backlog);
    return true;
  }

  private void free(Exchange exchange, Backlog backlog) {
    boolean wasTight = budget.isTight();
    exchange.backlog = null;
    budget.resize(backlog, backlog.footprint(), 0);
    backlog.recycle(scratch);
    if (wasTight) {
      session.loop.schedule(this);
    }
  }

  private void await(Exchange exchange) {
    if (!exchange.waiting) {
      exchange.waiting = true;
      waiting.add(exchange);
    }
  }
}
