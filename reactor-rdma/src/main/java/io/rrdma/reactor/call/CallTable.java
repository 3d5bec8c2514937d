package io.rrdma.reactor.call;

import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.reactor.outbox.Budget;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.DirectBuffer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The open calls of one connection, and the way of each frame to its call. A call's id is its
 * transport stream: odd if the client made it, even if the server did. It is the target of the
 * calls to its peer, and its refusal is why the session has ended. For the loop's thread.
 */
public final class CallTable extends Requester.Target {
  /** The session. */
  public interface Owner {
    Peer peer();

    CallTerms terms();

    /** Completes when the session begins to drain. Any thread may call. */
    Mono<Void> onDrain();

    /** A frame that belongs to no call, or that has come before {@link #start}. */
    void onControlFrame(int stream, int type, DirectBuffer buffer, int offset, int length);

    void abort(RdmaException cause);
  }

  /** A peer keeps to the limit, but a call's end can cross its next call's start by this many. */
  private static final int OVERLAP = 64;

  private final Owner owner;
  private final Outbox outbox;
  private final Budget budget;
  private final WaitingCalls waiting;
  private final AtomicLong servedTotal;
  private final int maxServed;
  private final Long2ObjectHashMap<Handler> handlers;
  private final CallFrames.Header header = new CallFrames.Header();
  private final UnsafeBuffer view = new UnsafeBuffer();
  private final Int2ObjectHashMap<IncomingCall> served = new Int2ObjectHashMap<>();

  /** This end chooses ids whose slots are free, so a look-up needs no hash and no search. */
  private @Nullable OutgoingCall<?, ?>[] made = new OutgoingCall<?, ?>[8];

  private int madeCount;
  private int lastId;
  private int framesHeard;

  /** What the peer's SETUP allows, or 0 before that. */
  private int maxMade;

  private @Nullable Handler lastHandler;
  private @Nullable Runnable onRelease;

  public CallTable(
      boolean client, Loop loop, Outbox outbox, Budget budget, CallScope scope, Owner owner) {
    super(loop, scope);
    this.owner = owner;
    this.outbox = outbox;
    this.budget = budget;
    waiting = new WaitingCalls(this, budget, scope.limits());
    servedTotal = scope.counters().partOf(CallCounter.CALLS_SERVED, loop);
    maxServed = scope.limits().openCallsPerPeer();
    handlers = scope.handlers();
    lastId = client ? -1 : 0;
    use(this);
  }

  /** Allows calls, of which this end may have so many open. */
  public void start(int peersLimit) {
    maxMade = peersLimit;
    letNextIn();
  }

  public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    if (refusal() != null) {
      return;
    }
    framesHeard++;
    try {
      int first = CallFrames.first(buffer, offset, length);
      int type = CallFrames.type(first);
      if (isControl(stream)) {
        owner.onControlFrame(stream, type, buffer, offset, length);
      } else if (CallFrames.opensCall(type)) {
        accept(stream, first, buffer, offset, length);
      } else {
        OpenCall call = find(stream);
        if (call != null) {
          call.onFrame(type, buffer, offset, length);
        } else if (type == CallFrames.CANCEL) {
          outbox.discard(stream); // The call has ended here, but its reply may be long.
        }
      }
    } catch (CallViolation | OutOfMemoryError e) {
      owner.abort(RdmaException.of(e));
    }
  }

  /** The transport had no room for a frame of the peer's. */
  public void onDropped(int stream, RdmaException cause) {
    if (refusal() != null) {
      return;
    }
    OpenCall call = find(stream);
    if (isControl(stream) || served.size() >= maxServed + OVERLAP) {
      owner.abort(cause);
    } else if (call != null) {
      call.onFailure(cause);
    } else if (!isOwn(stream)) {
      IncomingCall refused = new IncomingCall(this, outbox, stream);
      refused.refuse(cause);
      keepIfUnfinished(refused, 0);
    }
  }

  /** Runs the action each time that a call gives up its place, from now on. */
  public void onEachRelease(Runnable action) {
    onRelease = action;
  }

  /** Lets the calls that have not been sent find another session. */
  public void moveUnsent() {
    List<OutgoingCall<?, ?>> behind = waiting.removeAll();
    for (OpenCall call : allCalls()) {
      if (call.listed && call instanceof OutgoingCall<?, ?> outgoing) {
        outgoing.moveIfUnsent();
      }
    }
    behind.forEach(OutgoingCall::moveIfUnsent);
  }

  /** Lets the call that has waited longest for a place look for a session again. */
  public void moveOldestWaiting() {
    waiting.moveOldest();
  }

  /** Whether some call may be waiting for a place or for room. */
  public boolean hasUnsent() {
    return !waiting.isEmpty() || outbox.pacer().holdsBack();
  }

  /** Whether a new call would get a place at once. */
  public boolean takesCalls() {
    return hasPlace() && waiting.isEmpty();
  }

  public void failAll(RdmaException cause) {
    for (OpenCall call : allCalls()) {
      if (call.listed) {
        call.onLost(cause);
      }
    }
    waiting.removeAll().forEach(OutgoingCall::moveIfUnsent);
  }

  /** The calls to the peer that are open or wait for a place. Other threads get a recent value. */
  public int load() {
    return madeCount + waiting.size();
  }

  /** Other threads get a recent value, as they do of the next. */
  public int madeCount() {
    return madeCount;
  }

  /** A count that wraps around, and shows by changing that the peer's loop turns. */
  public int framesHeard() {
    return framesHeard;
  }

  public int servedCount() {
    return served.size();
  }

  public Peer peer() {
    return owner.peer();
  }

  Mono<Void> onDrain() {
    return owner.onDrain();
  }

  boolean speaks(long feature) {
    return owner.terms().has(feature);
  }

  /** Gives a call a place, or has it wait for one, or returns why neither. */
  @Nullable RdmaException open(OutgoingCall<?, ?> call) {
    if (refusal() != null) {
      return refusal();
    }
    if (madeCount >= maxMade || !waiting.isEmpty()) {
      return waiting.add(call);
    }
    seat(call);
    return null;
  }

  boolean hasPlace() {
    return madeCount < maxMade && refusal() == null;
  }

  int peersLimit() {
    return maxMade;
  }

  WaitingCalls waiting() {
    return waiting;
  }

  /** Takes a call out of the line, if it is waiting for a place. */
  void withdraw(OutgoingCall<?, ?> call) {
    if (waiting.remove(call) && onRelease != null) {
      onRelease.run();
    }
  }

  /** Gives a call its id and its place. */
  void seat(OutgoingCall<?, ?> call) {
    if (2 * madeCount >= made.length) {
      grow();
    }
    do {
      lastId += 2;
    } while (lastId == CallFrames.CONTROL_STREAM || made[slot(lastId)] != null);
    call.assignId(lastId);
    call.listed = true;
    made[slot(lastId)] = call;
    madeCount++;
  }

  /** Frees the place of a call that is over, unless it has frames to send. */
  void release(OpenCall call) {
    if (call.hasBacklog()) {
      return;
    }
    outbox.forget(call);
    if (call.listed) {
      call.listed = false;
      if (call instanceof IncomingCall incoming) {
        served.remove(call.id());
        budget.addCall(-1, -incoming.heldBytes);
      } else {
        made[slot(call.id())] = null;
        madeCount--;
        letNextIn();
      }
      if (onRelease != null) {
        onRelease.run();
      }
    }
  }

  <T> T decode(MessageFormat<T> format, DirectBuffer buffer, int start, int limit) {
    return format.read(buffer, start, limit - start, view);
  }

  void countServed() {
    servedTotal.setOpaque(servedTotal.getPlain() + 1);
  }

  Outbox outbox() {
    return outbox;
  }

  private void accept(int stream, int first, DirectBuffer buffer, int offset, int length) {
    if (isOwn(stream) || (!served.isEmpty() && served.containsKey(stream))) {
      throw new CallViolation("a call with an id that is not free");
    }
    if (served.size() >= maxServed + OVERLAP) {
      throw new CallViolation("more open calls than the limit of " + maxServed);
    }
    int type = CallFrames.type(first);
    header.read(first, buffer, offset, length);
    if (lastHandler == null || lastHandler.spec().id() != header.routeId()) {
      lastHandler = handlers.get(header.routeId());
    }
    Handler handler = lastHandler;
    IncomingCall call = new IncomingCall(this, outbox, stream);
    RdmaException refusal = budget.refuseCall(served.size(), length);
    if (handler == null || CallFrames.type(handler.kind()) != type) {
      call.refuse(CallErrors.unknownRoute(handler, type));
    } else if (refusal != null) {
      call.refuse(refusal);
    } else {
      try {
        call.serve(handler, header, buffer, offset + length);
      } catch (RuntimeException | Error e) {
        call.onLost(RdmaException.of(e)); // The session ends, and does not know the call yet.
        throw e;
      }
    }
    keepIfUnfinished(call, length);
  }

  private void keepIfUnfinished(IncomingCall call, int requestBytes) {
    if (!call.ended || call.hasBacklog()) {
      served.put(call.id(), call);
      call.listed = true;
      call.heldBytes = call.ended ? 0 : Budget.cost(requestBytes);
      budget.addCall(1, call.heldBytes);
    }
  }

  private void letNextIn() {
    if (!waiting.isEmpty()) {
      loop().schedule(waiting);
    }
  }

  private boolean isControl(int stream) {
    return stream == CallFrames.CONTROL_STREAM || maxMade == 0;
  }

  private boolean isOwn(int id) {
    return ((id ^ lastId) & 1) == 0;
  }

  private @Nullable OpenCall find(int id) {
    if (!isOwn(id)) {
      return served.get(id);
    }
    OutgoingCall<?, ?> call = made[slot(id)];
    return call != null && call.id() == id ? call : null;
  }

  private int slot(int id) {
    return (id >>> 1) & (made.length - 1);
  }

  /** Ids that had different slots still do in twice as many. */
  private void grow() {
    @Nullable OutgoingCall<?, ?>[] old = made;
    made = new OutgoingCall<?, ?>[2 * old.length];
    for (OutgoingCall<?, ?> call : old) {
      if (call != null) {
        made[slot(call.id())] = call;
      }
    }
  }

  /** The served calls, and then those that this end made, in the order that it made them. */
  private List<OpenCall> allCalls() {
    List<OpenCall> calls = new ArrayList<>(served.values());
    for (OpenCall call : made) {
      if (call != null) {
        calls.add(call);
      }
    }
    calls
        .subList(served.size(), calls.size())
        .sort((a, b) -> Integer.compareUnsigned(lastId - b.id(), lastId - a.id()));
    return calls;
  }
}
