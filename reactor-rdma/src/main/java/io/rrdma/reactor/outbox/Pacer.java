package io.rrdma.reactor.outbox;

import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import java.util.LinkedHashSet;

/**
 * Decides when a session's calls may produce. Those that find the connection or the budget full
 * wait, and take turns when there is room again. For the loop's thread.
 */
public final class Pacer extends ReadyTask implements Porter.Listener {
  /** About a default window. */
  private static final int BATCH_BYTES = 128 << 10;

  /** How often calls that wait for the budget look again. Other loops free it unannounced. */
  private static final long RETRY_NS = 5_000_000;

  final Porter porter;
  private final Connection connection;
  private final Loop loop;
  private final Budget budget;
  private final Outbox.Owner owner;
  private final LinkedHashSet<Exchange> waiting = new LinkedHashSet<>();
  private final LoopTimer retry;

  Pacer(Connection connection, Budget budget, InPlaceWriter inPlace, Outbox.Owner owner) {
    this.connection = connection;
    this.budget = budget;
    this.owner = owner;
    loop = connection.loop();
    porter = new Porter(connection, budget, inPlace, this);
    retry = loop.timer(this::retry);
  }

  /** Whether the exchange may produce about so many bytes now. If not, it will be resumed. */
  public boolean hasRoom(Exchange exchange, long bytes) {
    if (!porter.full
        && exchange.backlog == null
        && (!exchange.sentLarge || porter.takesAnother(exchange))) {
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
    return !porter.full && exchange.backlog == null && !exchange.sentLarge;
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

  /** Whether some exchange waits for room. */
  public boolean holdsBack() {
    return porter.full || !waiting.isEmpty();
  }

  /** How much to ask of one source at a time, unless it is far away. */
  public long batchBytes() {
    return Math.min(BATCH_BYTES, mostBatchBytes());
  }

  /** The most to ask of one source, so that all of them together fit the budget. */
  public long mostBatchBytes() {
    return budget.slack() / Math.max(1, owner.openCalls());
  }

  /** Forgets all that the exchange has not sent in full. */
  void drop(Exchange exchange) {
    forget(exchange);
    if (exchange.sentLarge) {
      exchange.sentLarge = false;
      connection.discard(exchange.id);
    }
  }

  /** Stops resuming the exchange, and forgets the frames that the transport has not taken. */
  void forget(Exchange exchange) {
    redeem(exchange);
    if (exchange.waiting) {
      exchange.waiting = false;
      waiting.remove(exchange);
    }
    porter.forget(exchange);
  }

  public void onWritable() {
    porter.full = false;
    onReady();
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    return waiting.size() + " waiting to send, " + budget.charged() + " bytes buffered";
  }

  @Override
  protected void onReady() {
    for (int turns = waiting.size(); turns > 0 && !porter.full && !waiting.isEmpty(); turns--) {
      Exchange exchange = waiting.removeFirst();
      exchange.waiting = false;
      FrameBacklog backlog = exchange.backlog;
      int before = backlog == null ? 0 : backlog.firstOffset();
      boolean gotNothing = false;
      if (backlog == null || porter.flush(exchange, backlog)) {
        exchange.resume();
      } else {
        gotNothing = backlog.firstOffset() == before;
        await(exchange);
      }
      // Or the call before it might fill the connection every time.
      if (porter.full && exchange.waiting && (gotNothing || exchange.keepsPlace())) {
        waiting.addFirst(exchange);
      }
    }
  }

  /** The library's own code has thrown, as when the heap is full, and may have lost a frame. */
  @Override
  public void onThrown(Throwable error) {
    owner.abort(RdmaException.of(error));
  }

  @Override
  public void onHeld(Exchange exchange) {
    await(exchange);
  }

  /** Only those that wait for the budget need this. The others are woken by the connection. */
  @Override
  public void onRoomFreed() {
    if (retry.isSet()) {
      loop.schedule(this);
    }
  }

  @Override
  public void giveUp(Exchange exchange, RdmaException cause) {
    if (exchange.backlog != null) {
      drop(exchange);
      exchange.onUnsendable(cause);
    }
  }

  int waitingCount() {
    return waiting.size();
  }

  private void retrySoon() {
    if (!retry.isSet()) {
      retry.set(RETRY_NS);
    }
  }

  private void retry() {
    if (!porter.full) {
      budget.expirePromises();
    }
    loop.schedule(this);
  }

  private void await(Exchange exchange) {
    if (!exchange.waiting) {
      exchange.waiting = true;
      waiting.add(exchange);
    }
  }
}
