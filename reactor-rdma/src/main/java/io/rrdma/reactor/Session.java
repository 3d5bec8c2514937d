package io.rrdma.reactor;

import io.rrdma.reactor.frame.Frames;
import io.rrdma.reactor.frame.Opening;
import io.rrdma.reactor.frame.Violation;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one connection, in both directions. A call's id is its transport stream: odd if the
 * client made it, even if the server did. For the loop's thread, unless a method says otherwise.
 */
final class Session {
  /** A peer keeps to the limit, but a call's end can cross its next call's start by this many. */
  private static final int OVERLAP = 64;

  final Endpoint endpoint;
  final Connection connection;
  final Loop loop;
  final Counters.Tally tally;
  final Outbox outbox;
  final Control control;
  final RemoteMemory memory;
  final SessionPeer peer;
  final Decoder decoder = new Decoder();
  private final MadeCalls made;
  private final Int2ObjectHashMap<IncomingCall> served = new Int2ObjectHashMap<>();
  private final Opening opening = new Opening();
  private final Limits limits;
  private @Nullable Handler lastHandler;
  private volatile @Nullable RdmaException end;

  Session(Endpoint endpoint, Connection connection, boolean client) {
    this.endpoint = endpoint;
    this.connection = connection;
    limits = endpoint.limits;
    made = new MadeCalls(client);
    loop = connection.loop();
    tally = endpoint.counters.of(loop);
    outbox =
        new Outbox(
            this, connection, Scratches.of(loop), new Budget(limits, connection.remoteAddress()));
    control = new Control(this, client);
    peer = new SessionPeer(this);
    memory = new RemoteMemory(this);
  }

  /** With its assertions this is too long to be inlined, and must stay so: see OutOfLineTest. */
  void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    assert loop.inLoop() : Thread.currentThread().getName() + " is not the loop of " + this;
    assert equals(connection.attachment()) : connection + " has " + connection.attachment();
    assert offset >= 0 && length >= 0 && length <= buffer.capacity() - offset
        : length + " bytes at " + offset + " exceed the buffer's " + buffer.capacity();
    assert served.size() <= limits.openCallsPerPeer + OVERLAP
        : served.size() + " calls are served, with a limit of " + limits.openCallsPerPeer;
    if (end != null) {
      return;
    }
    try {
      int first = Frames.first(buffer, offset, length);
      int type = Frames.type(first);
      if (stream == Frames.CONTROL_STREAM || !control.isReady()) {
        control.onFrame(stream, type, buffer, offset, length);
      } else if (Frames.opensCall(type)) {
        accept(stream, first, buffer, offset, length);
      } else {
        Exchange.OfCall call = find(stream);
        if (call != null) {
          call.onFrame(type, buffer, offset, length);
        } else if (type == Frames.CANCEL) {
          connection.discard(stream); // The call has ended here, but its reply may be long.
        }
      }
    } catch (Violation violation) {
      abort(violation);
    } catch (OutOfMemoryError e) {
      onThrown(e);
    }
  }

  void onDropped(int stream, RdmaException cause) {
    if (end != null) {
      return;
    }
    Exchange.OfCall call = find(stream);
    if (stream == Frames.CONTROL_STREAM || !control.isReady() || isOverrun()) {
      abort(cause);
    } else if (call != null) {
      call.onMessageFailed(cause);
    } else if (!made.owns(stream)) {
      IncomingCall refused = new IncomingCall(this, stream);
      refused.refuse(cause);
      keepIfUnfinished(refused, 0);
    }
  }

  /** Gives a call its place, or returns why not. */
  @Nullable RdmaException open(OutgoingCall<?, ?> call) {
    if (end != null) {
      return end;
    }
    if (made.size() >= control.peerMaxOpenCalls()) {
      return new RdmaException(
          Reason.LIMIT_REACHED,
          "The peer's limit maxOpenCallsPerPeer ("
              + control.peerMaxOpenCalls()
              + ") is reached: make fewer calls at once, or raise it");
    }
    call.session = this;
    call.listed = true;
    made.add(call);
    return null;
  }

  /** Frees the place of a call that is over, unless it has frames to send. */
  void release(Exchange call) {
    if (call.backlog != null) {
      return;
    }
    outbox.forget(call);
    if (call.listed) {
      call.listed = false;
      if (call instanceof IncomingCall incoming) {
        served.remove(call.id);
        outbox.budget.addCall(-1, -incoming.heldBytes);
      } else {
        made.remove(call.id);
      }
      control.onProgress();
    }
  }

  /** Lets the calls that have not been sent find another session. */
  void moveUnsentCalls() {
    for (Exchange.OfCall call : callsInOrder()) {
      if (call.listed && call instanceof OutgoingCall<?, ?> outgoing) {
        outgoing.moveIfUnsent();
      }
    }
  }

  /** Fails the open calls, and closes the connection in good order. */
  void close(RdmaException cause) {
    if (terminate(cause)) {
      connection.close();
    }
  }

  void abort(RdmaException cause) {
    if (end == null) {
      try {
        terminate(cause);
      } finally {
        connection.abort(cause);
      }
    }
  }

  /** The library's own code has thrown, as when the heap is full, and may have lost a frame. */
  void onThrown(Throwable error) {
    abort(RdmaException.of(error));
  }

  void onClosed(@Nullable RdmaException cause) {
    terminate(
        cause != null
            ? cause
            : new RdmaException(
                Reason.CONNECTION_LOST,
                "The peer at " + peer.remoteAddress() + " closed the connection: see its log"));
    failCalls(Objects.requireNonNull(end)); // Any that a full heap kept from being failed before.
    peer.onClosed();
  }

  /** Why the session has ended, if it has. Any thread may call. */
  @Nullable RdmaException end() {
    return end;
  }

  /** Runs a task that cannot be refused. Any thread may call. */
  void execute(Runnable task) {
    loop.execute(task);
  }

  int madeCalls() {
    return made.size();
  }

  /** Other threads get a recent value. */
  int openCalls() {
    return made.size() + served.size();
  }

  /** Sets where call ids go on, so that a test reaches their wrap. */
  void skipIds(int count) {
    made.skipIds(count);
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    return "%s %s: %d calls made, %d served, %d waiting to send, %d bytes buffered"
        .formatted(
            peer.remoteAddress(),
            end != null ? "closing" : control.stage(),
            made.size(),
            served.size(),
            outbox.waitingCount(),
            outbox.budget.charged());
  }

  private void accept(int stream, int first, DirectBuffer buffer, int offset, int length) {
    if (made.owns(stream) || (!served.isEmpty() && served.containsKey(stream))) {
      throw new Violation("a call with an id that is not free");
    }
    if (isOverrun()) {
      throw new Violation("more open calls than the limit of " + limits.openCallsPerPeer);
    }
    int type = Frames.type(first);
    opening.read(first, buffer, offset, length);
    Handler handler = handler(opening.routeId());
    IncomingCall call = new IncomingCall(this, stream);
    RdmaException refusal = limitReached(length);
    if (handler == null || handler.kind() != type) {
      call.refuse(unknownRoute(handler, type));
    } else if (refusal != null) {
      call.refuse(refusal);
    } else {
      try {
        call.serve(handler, opening, buffer, offset + length);
      } catch (RuntimeException | Error e) {
        call.onLost(RdmaException.of(e)); // The session ends, and does not know the call yet.
        throw e;
      }
    }
    keepIfUnfinished(call, length);
  }

  private Exchange.@Nullable OfCall find(int stream) {
    return made.owns(stream) ? made.get(stream) : served.get(stream);
  }

  private @Nullable Handler handler(long routeId) {
    if (lastHandler == null || lastHandler.route().id != routeId) {
      lastHandler = endpoint.handlers.get(routeId);
    }
    return lastHandler;
  }

  private void keepIfUnfinished(IncomingCall call, int requestBytes) {
    if (!call.ended || call.backlog != null) {
      served.put(call.id, call);
      call.listed = true;
      call.heldBytes = call.ended ? 0 : Budget.cost(requestBytes);
      outbox.budget.addCall(1, call.heldBytes);
    }
  }

  private @Nullable RdmaException limitReached(int requestBytes) {
    if (served.size() >= limits.openCallsPerPeer) {
      return limits.reached(EndpointSettings.MAX_OPEN_CALLS_PER_PEER, "make fewer calls at once");
    }
    return outbox.budget.refuseCall(requestBytes);
  }

  private static RdmaException unknownRoute(@Nullable Handler handler, int type) {
    return new RdmaException(
        Reason.UNKNOWN_ROUTE,
        handler == null
            ? "The peer has no handler for that route: check its name, and that the peer serves it"
            : "The peer serves that route as %s, not as %s: make that kind of call"
                .formatted(Frames.kindName(handler.kind()), Frames.kindName(type)));
  }

  private boolean isOverrun() {
    return served.size() >= limits.openCallsPerPeer + OVERLAP;
  }

  private boolean terminate(RdmaException cause) {
    if (end != null) {
      return false;
    }
    end = cause;
    control.stop();
    endpoint.onEnded(this, cause);
    failCalls(cause);
    return true;
  }

  private void failCalls(RdmaException cause) {
    for (Exchange.OfCall call : callsInOrder()) {
      if (call.listed) {
        call.onLost(cause);
      }
    }
    memory.failQueued(cause);
  }

  private List<Exchange.OfCall> callsInOrder() {
    List<Exchange.OfCall> copy = new ArrayList<>(served.values());
    made.copyTo(copy);
    return copy;
  }
}
