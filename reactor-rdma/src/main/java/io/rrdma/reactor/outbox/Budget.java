package io.rrdma.reactor.outbox;

import io.rrdma.cm.Address;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The heap that one session's unsent messages take. At half the limit its sources pause, and at the
 * limit its calls fail. What the transport is sending, and one large backlog, do not count against
 * the peer, so that a message of any allowed size can wait its turn. The requests of open calls,
 * which their handlers may still hold, have the same limits and are counted apart, as are the calls
 * that wait for a place at the peer. For the loop's thread.
 */
public final class Budget {
  /** A request up to this size takes about as much as its call, and calls have a limit. */
  private static final int SMALL_BYTES = 256;

  /** A session may have this much unsent, whatever the others have. */
  private static final long ASSURED_BYTES = Math.min(32 << 10, Heap.BYTES / 4096);

  /** Where even the messages that a source was asked for fail. */
  private static final long MOST_ASKED_BYTES = Heap.BYTES / 3;

  /** How long room stays promised to a silent source while others wait and the link is idle. */
  private static final long PROMISE_NS = 20_000_000;

  /** About what a call takes besides its request and its metadata, while it waits for a place. */
  private static final int WAITING_CALL_BYTES = 400;

  /** The JVM's calls that wait for a place. It is less than what makes streams pause. */
  private static final Quota ALL_WAITING = Quota.ofHeap(Heap.BYTES / 4);

  private final Limits limits;
  private final long half;
  private final Quota hostCalls;
  private final Quota hostUnsent;
  private final Quota hostRequests;
  private final Quota unsent;
  private final Quota requests;
  private final Quota waiting;

  /** The calls whose sources have room promised, oldest first, each with the time of that. */
  private final LinkedHashMap<Exchange, Long> promises = new LinkedHashMap<>();

  private long charged;
  private long promised;

  /** The streams' part of what is charged. They overshoot if messages are larger than expected. */
  private long streamed;

  private @Nullable FrameBacklog exempt;

  public Budget(Limits limits, Address peer) {
    this.limits = limits;
    half = limits.bufferedBytesPerPeer() / 2;
    hostCalls = limits.served().hostPart(peer);
    hostUnsent = limits.unsent().hostPart(peer);
    hostRequests = limits.requestBytes().hostPart(peer);
    unsent = hostUnsent.part(limits.bufferedBytesPerPeer());
    requests = hostRequests.part(limits.bufferedBytesPerPeer());
    waiting = ALL_WAITING.part(Long.MAX_VALUE);
  }

  /**
   * Whether a message of about this size may be produced. A session that holds nothing may go on
   * beyond half of what all share, so that peers which do not read hold up no other.
   */
  boolean hasRoom(long bytes) {
    long held = unsent.used() + bytes;
    if (held <= ASSURED_BYTES) {
      return charged < half;
    }
    return charged < half
        && (bytes <= ASSURED_BYTES
            ? charged == 0 || !hostUnsent.isHalfFull()
            : (held == bytes ? !hostUnsent.isFull() : !hostUnsent.isHalfFull())
                && hostUnsent.fitsHeap(bytes));
  }

  /** Sets room aside for a source that answers later, unless too much is spoken for. */
  boolean tryPromise(Exchange exchange, long bytes) {
    if (charged + promised >= half) {
      return false;
    }
    promises.putLast(exchange, System.nanoTime());
    addPromised(exchange, bytes);
    return true;
  }

  void redeem(Exchange exchange) {
    promises.remove(exchange);
    addPromised(exchange, -exchange.promisedBytes);
  }

  /** A source that stays silent may do so for ever, and must not keep the others waiting. */
  void expirePromises() {
    long nowNs = System.nanoTime();
    while (charged == 0
        && !promises.isEmpty()
        && nowNs - promises.firstEntry().getValue() > PROMISE_NS) {
      redeem(promises.firstEntry().getKey());
    }
  }

  /** Counts the buffer of a frame that the transport is sending. */
  void lend(long change) {
    unsent.add(change);
  }

  /** What sources may still deliver after they were paused. Buffers grow by half, hence not all. */
  long slack() {
    return half / 2;
  }

  long charged() {
    return charged;
  }

  /** What an open call is charged for its request. */
  public static long cost(int requestBytes) {
    return requestBytes <= SMALL_BYTES ? 0 : Heap.footprint(requestBytes);
  }

  /** Counts a call that stays open, or with negative numbers one that has ended. */
  public void addCall(int calls, long cost) {
    hostCalls.add(calls);
    requests.add(cost);
  }

  /** What a call with so many bytes is charged while it waits for a place. */
  public static long waitingCost(int bytes) {
    return WAITING_CALL_BYTES + Heap.footprint(bytes);
  }

  /** The limit that a call runs into, if any, when it is to wait for a place. */
  public @Nullable RdmaException refuseWaiting(long cost) {
    if (waiting.used() >= limits.bufferedBytesPerPeer()) {
      return limits.reached(
          EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER,
          "it holds the calls beyond the peer's maxOpenCallsPerPeer, so make fewer calls at once");
    }
    boolean fits =
        waiting.used() + cost <= ASSURED_BYTES || (!waiting.isFull() && waiting.fitsHeap(cost));
    return fits ? null : Limits.noHeap(null);
  }

  /** Counts a call that waits for a place, or with a negative cost one that no longer does. */
  public void addWaiting(long cost) {
    waiting.add(cost);
    limits.buffered().addAndGet(cost);
  }

  /** The limit that a new call runs into, if any, when so many are served already. */
  public @Nullable RdmaException refuseCall(int served, int requestBytes) {
    if (served >= limits.openCallsPerPeer()) {
      return limits.reached(EndpointSettings.MAX_OPEN_CALLS_PER_PEER, "make fewer calls at once");
    }
    if (hostCalls.isFull()) {
      return limits.reached(EndpointSettings.MAX_OPEN_CALLS, "try again later");
    }
    long cost = cost(requestBytes);
    if (cost > 0 && requests.used() >= limits.bufferedBytesPerPeer()) {
      return limits.reached(
          EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, "make fewer large calls at once");
    }
    if (cost > 0 && requests.used() + cost > ASSURED_BYTES) {
      if (hostRequests.isFull()) {
        return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES, "try again later");
      }
      if (!hostRequests.fitsHeap(cost)) {
        return Limits.noHeap(null);
      }
    }
    return charged == streamed ? null : refuseMessage(0, false);
  }

  /**
   * The limit that keeping a message runs into, if any.
   *
   * @param asked whether its source was asked for it, and so cannot be told to wait
   */
  @Nullable RdmaException refuseMessage(long bytes, boolean asked) {
    long most = asked ? Math.max(MOST_ASKED_BYTES, 4 * slack()) : limits.bufferedBytesPerPeer();
    long overshoot = asked ? 0 : Math.max(0, streamed - half - slack());
    if (charged - overshoot >= most) {
      return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, "take replies faster");
    }
    if (unsent.used() - promised + bytes <= ASSURED_BYTES) {
      return null;
    }
    if (!asked && hostUnsent.isFull()) {
      return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES, "try again later");
    }
    // Room for an asked message was checked at the asking, and others may have used it since.
    return hostUnsent.fitsHeap(asked ? -MOST_ASKED_BYTES / 4 : bytes) ? null : Limits.noHeap(null);
  }

  @SuppressWarnings("ReferenceEquality")
  void resize(Exchange exchange, FrameBacklog backlog, long before, long after) {
    limits.buffered().addAndGet(after - before);
    unsent.add(after - before);
    if (backlog == exempt) {
      exempt = null;
      charged += after;
    } else if (before == 0 && exempt == null && after > slack()) {
      exempt = backlog;
    } else {
      charged += after - before;
    }
    long part = exchange.streams && backlog != exempt ? after : 0;
    streamed += part - backlog.streamedBytes;
    backlog.streamedBytes = part;
  }

  private void addPromised(Exchange exchange, long change) {
    exchange.promisedBytes += change;
    promised += change;
    unsent.add(change);
  }
}
