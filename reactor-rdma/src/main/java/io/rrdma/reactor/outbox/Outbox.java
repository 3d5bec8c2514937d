package io.rrdma.reactor.outbox;

import static io.rrdma.reactor.outbox.Scratch.START;

import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a session's frames to the transport. A frame that is back-pressured waits in its call's
 * backlog, and the calls that wait take turns when there is room again. For the loop's thread.
 */
public final class Outbox extends ReadyTask {
  /** The session. */
  public interface Owner {
    int openCalls();

    void abort(RdmaException cause);
  }

  /** The transport sends when the turn ends. Sending sooner lets both ends work at once. */
  private static final int CALLS_PER_FLUSH = 16;

  /** About a default window. */
  private static final int BATCH_BYTES = 128 << 10;

  /** How often calls that wait for the budget look again. Other loops free it unannounced. */
  private static final long RETRY_NS = 5_000_000;

  private final Connection connection;
  private final Loop loop;
  private final Budget budget;
  private final Owner owner;
  private final Scratch scratch;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private final LinkedHashSet<Exchange> waiting = new LinkedHashSet<>();
  private final InPlaceWriter inPlace;
  private final LoopTimer retry;
  private int workSent;

  /** Whether the connection takes nothing at all until it is writable again. */
  private boolean full;

  public Outbox(Connection connection, Budget budget, Owner owner) {
    this.connection = connection;
    this.budget = budget;
    this.owner = owner;
    loop = connection.loop();
    scratch = Scratch.of(loop);
    inPlace = new InPlaceWriter(connection);
    maxMessageBytes = connection.maxMessageBytes();
    maxClaimBytes = connection.maxClaimBytes();
    retry = loop.timer(this::retry);
  }

  /** Whether the exchange may produce about so many bytes now. If not, it will be resumed. */
  public boolean hasRoom(Exchange exchange, long bytes) {
    if (!full && exchange.backlog == null && (!exchange.sentLarge || takesAnother(exchange))) {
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
   * Whether all that the exchange has sent is the transport's, and so has used none of its room.
   */
  public boolean holdsNothingOf(Exchange exchange) {
    return !full && exchange.backlog == null && !exchange.sentLarge;
  }

  /**
   * Like {@link #hasRoom}, for a source that answers later. A message that exceeds the source's
   * share of the budget has its room set aside until {@link #redeem}, so such sources take turns.
   */
  public boolean reserve(Exchange exchange, int messageBytes) {
    long bytes = messageBytes > batchBytes() ? Heap.footprint(messageBytes) : 0;
    if (!hasRoom(exchange, bytes)) {
      return false;
    }
    if (bytes > 0 && !budget.tryPromise(exchange, bytes)) {
      retrySoon();
      await(exchange);
      return false;
    }
    return true;
  }

  /** Ends a promise of room, because its message has come or will not. */
  public void redeem(Exchange exchange) {
    if (exchange.promisedBytes > 0) {
      budget.redeem(exchange);
      onRoomFreed();
    }
  }

  /** How much to ask of one source at a time, unless it is far away. */
  public long batchBytes() {
    return Math.min(BATCH_BYTES, mostBatchBytes());
  }

  /** The most to ask of one source, so that all of them together fit the budget. */
  public long mostBatchBytes() {
    return budget.slack() / Math.max(1, owner.openCalls());
  }

  /**
   * Sends the frame that opens a call, whatever the budget says.
   *
   * @param request null for a duplex call
   * @throws RdmaException if the request cannot be encoded, or is too large
   */
  public <I> void sendOpening(
      Exchange exchange,
      int type,
      long routeId,
      long demand,
      long timeoutNs,
      byte[] metadata,
      MessageFormat<I> format,
      @Nullable I request) {
    ExpandableArrayBuffer frame = scratch.borrow();
    try {
      int end = CallFrames.Header.put(frame, START, type, routeId, demand, timeoutNs, metadata);
      if (request != null) {
        end = encode(exchange, frame, end, format, request);
        format.noteSize(Math.abs(end));
      }
      if (end < 0 || trySend(exchange, frame, end - START)) {
        onWorkSent();
      } else {
        hold(exchange, frame, end - START);
      }
    } finally {
      scratch.giveBack(frame);
    }
  }

  /**
   * Encodes a request that is to be sent later.
   *
   * @throws RdmaException if it cannot be encoded, or is too large
   */
  public <I> byte[] pack(MessageFormat<I> format, I request) {
    byte[] verbatim = format.asBytes(request);
    if (verbatim != null) {
      return verbatim;
    }
    ExpandableArrayBuffer frame = scratch.borrow();
    try {
      int length = format.put(request, frame, 0, maxMessageBytes);
      return Arrays.copyOf(frame.byteArray(), length);
    } catch (OutOfMemoryError e) {
      throw Limits.noHeap(e);
    } finally {
      scratch.giveBack(frame);
    }
  }

  /**
   * Sends a NEXT or LAST frame, and returns its length.
   *
   * @throws RdmaException if it cannot be encoded, is too large, or finds no room to wait in
   */
  public <T> int sendMessage(Exchange exchange, int type, MessageFormat<T> format, T message) {
    ExpandableArrayBuffer frame = scratch.borrow();
    try {
      int offset = CallFrames.putType(frame, START, type);
      int end = encode(exchange, frame, offset, format, message);
      int length = Math.abs(end) - START;
      boolean asked = exchange.streams;
      if (end < 0 || length > maxClaimBytes) {
        format.noteSize(length);
      }
      if (end < 0) {
        return length;
      } else if (isToBeLent(frame, length)) {
        requireRoom(frame.capacity(), asked);
        send(exchange, frame, START + length);
      } else if (!trySend(exchange, frame, length)) {
        requireRoom(length, asked);
        holdMessage(exchange, frame, length);
      } else if (!asked) {
        onWorkSent();
      }
      return length;
    } finally {
      scratch.giveBack(frame);
    }
  }

  /** Sends a frame that has only a type. This and the next two do not ask the budget. */
  public void sendBare(Exchange exchange, int type) {
    ExpandableArrayBuffer frame = scratch.borrow();
    send(exchange, frame, CallFrames.putType(frame, START, type));
  }

  /** Sends nothing for a count of 0. */
  public void sendDemand(Exchange exchange, long count) {
    if (count > 0) {
      ExpandableArrayBuffer frame = scratch.borrow();
      send(exchange, frame, CallFrames.putDemand(frame, START, count));
    }
  }

  public void send(Exchange exchange, CallFrames.Writable content) {
    ExpandableArrayBuffer frame = scratch.borrow();
    send(exchange, frame, content.put(frame, START));
  }

  /** Forgets all that the exchange has not sent in full. */
  public void drop(Exchange exchange) {
    forget(exchange);
    if (exchange.sentLarge) {
      exchange.sentLarge = false;
      discard(exchange.id);
    }
  }

  /** Stops resuming the exchange, and forgets the frames that the transport has not taken. */
  public void forget(Exchange exchange) {
    redeem(exchange);
    if (exchange.waiting) {
      exchange.waiting = false;
      waiting.remove(exchange);
    }
    FrameBacklog backlog = exchange.backlog;
    if (backlog != null) {
      free(exchange, backlog);
      scratch.recycle(backlog.buffer());
    }
  }

  /** Gives up a large frame that is only partly sent. */
  public void discard(int stream) {
    connection.discard(stream);
  }

  public void onWritable() {
    full = false;
    onReady();
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    return waiting.size() + " waiting to send, " + budget.charged() + " bytes buffered";
  }

  @Override
  protected void onReady() {
    for (int turns = waiting.size(); turns > 0 && !full && !waiting.isEmpty(); turns--) {
      Exchange exchange = waiting.removeFirst();
      exchange.waiting = false;
      FrameBacklog backlog = exchange.backlog;
      int before = backlog == null ? 0 : backlog.firstOffset();
      boolean gotNothing = false;
      if (backlog == null || flush(exchange, backlog)) {
        exchange.resume();
      } else {
        gotNothing = backlog.firstOffset() == before;
        await(exchange);
      }
      // Or the call before it might fill the connection every time.
      if (full && exchange.waiting && (gotNothing || exchange.keepsPlace())) {
        waiting.addFirst(exchange);
      }
    }
  }

  /** The library's own code has thrown, as when the heap is full, and may have lost a frame. */
  @Override
  public void onThrown(Throwable error) {
    owner.abort(RdmaException.of(error));
  }

  /**
   * Adds a message to a frame, and returns the frame's end. That is negated if the message was
   * expected to be large, was written into the transport's memory, and so is sent.
   */
  private <T> int encode(
      Exchange exchange,
      ExpandableArrayBuffer frame,
      int offset,
      MessageFormat<T> format,
      T message) {
    int room = format.roomFor(message);
    return room > maxClaimBytes && claim(exchange, offset - START + Math.min(room, maxMessageBytes))
        ? encodeInPlace(exchange, frame, offset, format, message)
        : format.put(message, frame, offset, maxMessageBytes);
  }

  private boolean claim(Exchange exchange, int length) {
    return !full && exchange.backlog == null && inPlace.claim(exchange.id, length);
  }

  private <T> int encodeInPlace(
      Exchange exchange,
      ExpandableArrayBuffer frame,
      int offset,
      MessageFormat<T> format,
      T message) {
    int waitingBefore = waiting.size();
    full = true; // For a codec that itself makes a call.
    try {
      int end = inPlace.write(frame, offset, format, message);
      if (!inPlace.wasSent()) {
        return end;
      }
      exchange.onSent(end - START, maxClaimBytes);
      return -end;
    } finally {
      full = false;
      if (waiting.size() > waitingBefore) {
        loop.schedule(this);
      }
    }
  }

  private void onWorkSent() {
    if (++workSent % CALLS_PER_FLUSH == 0) {
      connection.flush();
    }
  }

  private void retrySoon() {
    if (!retry.isSet()) {
      retry.set(RETRY_NS);
    }
  }

  private void retry() {
    if (!full) {
      budget.expirePromises();
    }
    loop.schedule(this);
  }

  /** Only those that wait for the budget need this. The others are woken by the connection. */
  private void onRoomFreed() {
    if (retry.isSet()) {
      loop.schedule(this);
    }
  }

  private boolean isToBeLent(ExpandableArrayBuffer frame, int length) {
    return length > maxClaimBytes && Scratch.isWorthKeeping(frame, length);
  }

  /** Sends or holds a borrowed frame, and ends the loan. */
  private void send(Exchange exchange, ExpandableArrayBuffer frame, int end) {
    try {
      if (!trySend(exchange, frame, end - START)) {
        hold(exchange, frame, end - START);
      }
    } finally {
      scratch.giveBack(frame);
    }
  }

  private boolean trySend(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    if (full || exchange.backlog != null) {
      return false;
    }
    if (isToBeLent(frame, length)) {
      scratch.giveUp(frame); // If the transport does not take the frame, its backlog adopts it.
      return lend(exchange, frame, START, length);
    }
    return offer(exchange, frame, START, length);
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
      loop.execute(() -> giveUp(exchange, noHeap));
      return false;
    }
    // A large message, or one behind it, may have to wait while the others can go on.
    boolean large = length > maxClaimBytes || exchange.sentLarge;
    full = !large || !takes(CallFrames.CONTROL_STREAM);
    return false;
  }

  private void giveUp(Exchange exchange, RdmaException cause) {
    if (exchange.backlog != null) {
      drop(exchange);
      exchange.onUnsendable(cause);
    }
  }

  private boolean takes(int stream) {
    return inPlace.fits(stream, 1);
  }

  /** A message that is made only once it has room is written in place. */
  private boolean takesAnother(Exchange exchange) {
    try {
      return inPlace.fits(exchange.id, exchange.lastBytes);
    } catch (RdmaException noMemory) {
      return takes(exchange.id); // The next message will say so, if it is as large.
    }
  }

  private void requireRoom(int bytes, boolean asked) {
    RdmaException refusal = budget.refuseMessage(Heap.footprint(bytes), asked);
    if (refusal != null) {
      throw refusal;
    }
  }

  private void holdMessage(Exchange exchange, ExpandableArrayBuffer frame, int length) {
    try {
      hold(exchange, frame, length);
    } catch (OutOfMemoryError e) {
      throw Limits.noHeap(e);
    }
  }

  private void hold(Exchange exchange, ExpandableArrayBuffer frame, int length) {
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
    await(exchange);
  }

  private boolean flush(Exchange exchange, FrameBacklog backlog) {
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

  private void free(Exchange exchange, FrameBacklog backlog) {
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
