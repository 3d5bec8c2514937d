package io.rrdma.reactor;

import static io.rrdma.reactor.buffer.Scratch.START;

import io.rrdma.reactor.buffer.Backlog;
import io.rrdma.reactor.buffer.Scratch;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.LinkedHashMap;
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

  /** How often calls that wait for the budget look again. Other loops free it unannounced. */
  private static final long RETRY_NS = 5_000_000;

  /** How long room stays promised to a silent source while others wait and the link is idle. */
  private static final long PROMISE_NS = 20_000_000;

  final Scratch scratch;
  final Budget budget;
  private final Session session;
  private final Connection connection;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private final LinkedHashSet<Exchange> waiting = new LinkedHashSet<>();
  private final Claim probe = new Claim();
  private final LoopTimer retry;
  private int workSent;

  /** The calls whose sources have room promised, oldest first, each with the time of that. */
  private final LinkedHashMap<Exchange, Long> promises = new LinkedHashMap<>();

  /** Whether the connection takes nothing at all until it is writable again. */
  private boolean full;

  Outbox(Session session, Connection connection, Scratch scratch, Budget budget) {
    this.session = session;
    this.connection = connection;
    this.scratch = scratch;
    this.budget = budget;
    maxMessageBytes = connection.maxMessageBytes();
    maxClaimBytes = connection.maxClaimBytes();
    retry = session.loop.timer(this::retry);
  }

  /** Whether the exchange may produce about so many bytes now. If not, it will be resumed. */
  boolean hasRoom(Exchange exchange, long bytes) {
    if (!full && exchange.backlog == null && (!exchange.sentLarge || takes(exchange.id))) {
      exchange.sentLarge = false;
      if (budget.hasRoom(bytes)) {
        return true;
      }
      retrySoon();
    }
    await(exchange);
    return false;
  }

  /**
   * Like {@link #hasRoom}, for a source that answers later. A message that exceeds the source's
   * share of the budget has its room set aside until {@link #redeem}, so such sources take turns.
   */
  boolean reserve(Exchange exchange, int messageBytes) {
    long bytes = messageBytes > batchBytes() ? Heap.footprint(messageBytes) : 0;
    if (!hasRoom(exchange, bytes)) {
      return false;
    }
    if (bytes > 0) {
      if (!budget.canPromise()) {
        retrySoon();
        await(exchange);
        return false;
      }
      promises.putLast(exchange, System.nanoTime());
      exchange.promisedBytes += bytes;
      budget.promise(bytes);
    }
    return true;
  }

  /** Ends a promise of room, because its message has come or will not. */
  void redeem(Exchange exchange) {
    if (exchange.promisedBytes > 0) {
      promises.remove(exchange);
      budget.promise(-exchange.promisedBytes);
      exchange.promisedBytes = 0;
      onRoomFreed();
    }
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
    boolean asked = type == Frames.NEXT;
    if (isToBeLent(frame, length)) {
      requireRoom(frame, frame.capacity(), asked);
      send(exchange, frame, START + length);
    } else if (!trySend(exchange, frame, length)) {
      requireRoom(frame, length, asked);
      holdMessage(exchange, frame, length);
    } else if (!asked) {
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
    if (++workSent % 16 == 0) {
      connection.flush(); // So that the two ends work at the same time.
    }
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
    Backlog backlog = exchange.backlog;
    if (backlog != null) {
      free(exchange, backlog);
      scratch.recycle(backlog.buffer());
    }
    if (exchange.sentLarge) {
      exchange.sentLarge = false;
      connection.discard(exchange.id);
    }
  }

  /** Stops resuming an exchange that has nothing left to send. */
  void forget(Exchange exchange) {
    redeem(exchange);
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

  @Override
  protected void onThrown(Throwable error) {
    session.onThrown(error);
  }

  private void retrySoon() {
    if (!retry.isSet()) {
      retry.set(RETRY_NS);
    }
  }

  /** A source that stays silent may do so for ever, and must not keep the others waiting. */
  private void retry() {
    long nowNs = System.nanoTime();
    while (!full
        && budget.charged() == 0
        && !promises.isEmpty()
        && nowNs - promises.firstEntry().getValue() > PROMISE_NS) {
      redeem(promises.firstEntry().getKey());
    }
    session.loop.schedule(this);
  }

  /** Only those that wait for the budget need this. The others are woken by the connection. */
  private void onRoomFreed() {
    if (retry.isSet()) {
      session.loop.schedule(this);
    }
  }

  private boolean isToBeLent(ExpandableArrayBuffer frame, int length) {
    return length > maxClaimBytes && Scratch.isWorthKeeping(frame, length);
  }

  private boolean trySend(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    if (full || exchange.backlog != null) {
      return false;
    }
    if (isToBeLent(frame, length)) {
      scratch.giveUp(frame); // If the transport does not take the frame, its backlog adopts it.
      return lend(exchange, frame, START, length);
    }
    if (!offer(exchange, frame, START, length)) {
      return false;
    }
    scratch.giveBack(frame);
    return true;
  }

  private boolean lend(Exchange exchange, ExpandableArrayBuffer frame, int offset, int length) {
    long bytes = Heap.footprint(frame.capacity());
    Runnable onReturn =
        () -> {
          budget.lend(-bytes);
          scratch.recycle(frame);
          onRoomFreed();
        };
    if (connection.lend(exchange.id, frame, offset, length, onReturn) == OfferResult.ACCEPTED) {
      budget.lend(bytes);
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

  private void requireRoom(ExpandableArrayBuffer frame, int bytes, boolean asked) {
    RdmaException refusal = budget.refuseMessage(Heap.footprint(bytes), asked);
    if (refusal != null) {
      scratch.giveBack(frame);
      throw refusal;
    }
  }

  private void holdMessage(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    try {
      hold(exchange, frame, length);
    } catch (OutOfMemoryError e) {
      scratch.giveBack(frame);
      throw Errors.noHeap(e);
    }
  }

  private void hold(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    Backlog backlog = exchange.backlog;
    long before = 0;
    if (backlog == null) {
      backlog = new Backlog(scratch, frame, length);
      exchange.backlog = backlog;
    } else {
      before = backlog.footprint();
      backlog.add(frame, length);
    }
    scratch.giveBack(frame);
    if (backlog.footprint() != before) {
      budget.resize(exchange, backlog, before, backlog.footprint());
    }
    await(exchange);
  }

  private boolean flush(Exchange exchange, Backlog backlog) {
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

  private void free(Exchange exchange, Backlog backlog) {
    exchange.backlog = null;
    budget.resize(exchange, backlog, backlog.footprint(), 0);
    onRoomFreed();
  }

  private void await(Exchange exchange) {
    if (!exchange.waiting) {
      exchange.waiting = true;
      waiting.add(exchange);
    }
  }
}
