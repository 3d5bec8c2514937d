package io.rrdma.reactor.outbox;

import static io.rrdma.reactor.outbox.Scratch.START;

import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import java.util.Arrays;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a session's frames, for its {@link Porter} to send or hold. A large message is written
 * straight into the transport's memory. For the loop's thread.
 */
public final class Outbox {
  /** The session. */
  public interface Owner {
    int openCalls();

    void abort(RdmaException cause);
  }

  /** The transport sends when the turn ends. Sending sooner lets both ends work at once. */
  private static final int CALLS_PER_FLUSH = 16;

  private final Connection connection;
  private final Loop loop;
  private final Budget budget;
  private final Scratch scratch;
  private final InPlaceWriter inPlace;
  private final Pacer pacer;
  private final Porter porter;
  private final int maxMessageBytes;
  private final int maxClaimBytes;
  private int workSent;

  public Outbox(Connection connection, Budget budget, Owner owner) {
    this.connection = connection;
    this.budget = budget;
    loop = connection.loop();
    scratch = Scratch.of(loop);
    inPlace = new InPlaceWriter(connection);
    pacer = new Pacer(connection, budget, inPlace, owner);
    porter = pacer.porter;
    maxMessageBytes = connection.maxMessageBytes();
    maxClaimBytes = connection.maxClaimBytes();
  }

  public Pacer pacer() {
    return pacer;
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
      if (end < 0 || porter.trySend(exchange, frame, end - START)) {
        onWorkSent();
      } else {
        porter.hold(exchange, frame, end - START);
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
      } else if (porter.isToBeLent(frame, length)) {
        requireRoom(frame.capacity(), asked);
        porter.send(exchange, frame, START + length);
      } else if (!porter.trySend(exchange, frame, length)) {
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
    porter.send(exchange, frame, CallFrames.putType(frame, START, type));
  }

  /** Sends nothing for a count of 0. */
  public void sendDemand(Exchange exchange, long count) {
    if (count > 0) {
      ExpandableArrayBuffer frame = scratch.borrow();
      porter.send(exchange, frame, CallFrames.putDemand(frame, START, count));
    }
  }

  public void send(Exchange exchange, CallFrames.Writable content) {
    ExpandableArrayBuffer frame = scratch.borrow();
    porter.send(exchange, frame, content.put(frame, START));
  }

  /** Forgets all that the exchange has not sent in full. */
  public void drop(Exchange exchange) {
    pacer.drop(exchange);
  }

  /** Stops resuming the exchange, and forgets the frames that the transport has not taken. */
  public void forget(Exchange exchange) {
    pacer.forget(exchange);
  }

  /** Gives up a large frame that is only partly sent. */
  public void discard(int stream) {
    connection.discard(stream);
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
    return !porter.full && exchange.backlog == null && inPlace.claim(exchange.id, length);
  }

  private <T> int encodeInPlace(
      Exchange exchange,
      ExpandableArrayBuffer frame,
      int offset,
      MessageFormat<T> format,
      T message) {
    int waitingBefore = pacer.waitingCount();
    porter.full = true; // For a codec that itself makes a call.
    try {
      int end = inPlace.write(frame, offset, format, message);
      if (!inPlace.wasSent()) {
        return end;
      }
      exchange.onSent(end - START, maxClaimBytes);
      return -end;
    } finally {
      porter.full = false;
      if (pacer.waitingCount() > waitingBefore) {
        loop.schedule(pacer);
      }
    }
  }

  private void onWorkSent() {
    if (++workSent % CALLS_PER_FLUSH == 0) {
      connection.flush();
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
      porter.hold(exchange, frame, length);
    } catch (OutOfMemoryError e) {
      throw Limits.noHeap(e);
    }
  }
}
