package io.rrdma.transport.link;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.engine.SharedFiles;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link through registered buffers, as an adapter needs them. Sends take at most a window of
 * buffers. One of those is the connection's own, so that it can send whatever others hold of the
 * pool. While there are wide buffers, sends take those instead.
 *
 * <pre>
 *   slab   | receive buffers | own send buffer | urgent sends |
 * </pre>
 */
public class BufferLink implements Link {
  /** How many urgent sends a link has posted at most. */
  public static final int URGENT_SLOTS = 4;

  /**
   * Wide sends leave once so many wait: over TCP a chain is one system call, and still in cache.
   */
  private static final int WIDE_CHAIN = 8;

  /**
   * What a link is made of.
   *
   * @param slab at least {@link #slabBytes}
   * @param mostWide how many wide buffers each direction may have
   */
  public record Gear(
      QueuePair queuePair,
      Slab slab,
      SendPool pool,
      Requests requests,
      Ledger ledger,
      Agenda agenda,
      int window,
      WideBuffers.Supply supply,
      int mostWide) {}

  private final QueuePair queuePair;
  private final Slab slab;
  private final SendPool pool;
  private final Requests requests;
  final Ledger ledger;
  private final Runnable onPoolReady;
  private final long owner;
  private final int window;
  private final Receives receives;
  private final WideBuffers wide;
  private final int bufferBytes;
  private final int inlineBytes;
  private final SendPool.Buffer own;
  private SendPool.Buffer[] buffers;
  private int[] lengths;
  private int mask;
  private @Nullable RdmaException refusal;
  private boolean refused;
  private boolean ownIsTaken;

  // Send buffers pass these marks in order.
  private int claimed;
  private int posted;
  private int flushed;
  private int completed;
  private int counted;

  private int urgentPosted;
  private int urgentCompleted;

  /** Makes a link whose receives the first {@link #release} posts. */
  public BufferLink(Gear gear, int receives) {
    this.receives = new Receives(gear, receives);
    queuePair = gear.queuePair;
    slab = gear.slab;
    pool = gear.pool;
    requests = gear.requests;
    ledger = gear.ledger;
    onPoolReady = gear.agenda::onRoomMade;
    owner = gear.agenda.owner;
    window = gear.window;
    bufferBytes = pool.bufferBytes;
    inlineBytes = queuePair.config().maxInlineBytes();
    own = slab.buffer(receives * bufferBytes, bufferBytes);
    mask = BitUtil.findNextPositivePowerOfTwo(window) - 1;
    buffers = new SendPool.Buffer[mask + 1];
    lengths = new int[mask + 1];
    wide = new WideBuffers(gear.supply, gear.mostWide, onPoolReady);
  }

  public static int slabBytes(int receives, int bufferBytes) {
    return (receives + 1) * bufferBytes + URGENT_SLOTS * Frames.MIN_SEND_BYTES;
  }

  @Override
  public boolean hasRoom() {
    return wide.count() > 0
        ? wideRooms() > 0
        : claimed - completed < window && (!ownIsTaken || pool.hasFreeOrTells(onPoolReady));
  }

  @Override
  public int wideBytes() {
    return wide.count() > 0 ? wide.bufferBytes() : 0;
  }

  @Override
  public int wideRooms() {
    return Math.max(0, wide.count() - (claimed - completed));
  }

  @Override
  public WideBuffers wideSends() {
    return wide;
  }

  @Override
  public Receives receives() {
    return receives;
  }

  @Override
  public @Nullable SharedFiles files() {
    return null;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  public long claim() {
    SendPool.Buffer buffer;
    if (wide.count() > 0) {
      buffer = takeWide();
    } else {
      buffer = ownIsTaken ? pool.take() : own;
      setOwnTaken(true);
    }
    if (buffers[claimed++ & mask] != buffer) {
      buffers[(claimed - 1) & mask] = buffer;
    }
    return buffer.address();
  }

  @Override
  public long claim(int length) {
    return claim();
  }

  @Override
  public UnsafeBuffer claimed() {
    return buffers[(claimed - 1) & mask].bytes();
  }

  @Override
  public void abandon() {
    giveBack(buffers[--claimed & mask]);
  }

  @Override
  public void post(int length) {
    if (posted == completed && copyOut(buffers[posted & mask].address(), length)) {
      flushed = ++posted;
      giveBack(buffers[completed++ & mask]);
    } else {
      lengths[posted++ & mask] = length;
      if (length > bufferBytes && posted - flushed >= WIDE_CHAIN) {
        push();
      }
    }
  }

  @Override
  public void flush() {
    push();
    if (refusal != null) {
      RdmaException cause = refusal;
      refusal = null;
      throw cause;
    }
  }

  /** Posts chains, each of which costs an adapter one doorbell. */
  @Override
  public void push() {
    while (flushed != posted) {
      for (int i = 0; flushed != posted && i < requests.longestChain(); i++, flushed++) {
        SendPool.Buffer buffer = buffers[flushed & mask];
        describe(i, WorkId.SEND, buffer.address(), lengths[flushed & mask], buffer.key());
      }
      postChain();
    }
  }

  @Override
  public long claimUrgent() {
    int slot = urgentPosted & (URGENT_SLOTS - 1);
    return urgentPosted - urgentCompleted == URGENT_SLOTS
        ? NO_ROOM
        : own.address() + bufferBytes + (long) slot * Frames.MIN_SEND_BYTES;
  }

  @Override
  public void postUrgent() {
    describe(0, WorkId.URGENT, claimUrgent(), Frames.MIN_SEND_BYTES, slab.key);
    urgentPosted++;
    postChain();
  }

  @Override
  public void onSent(long id) {
    ledger.sendCompletions++;
    if (WorkId.kind(id) == WorkId.URGENT) {
      urgentCompleted++;
    } else {
      giveBack(buffers[completed++ & mask]);
    }
  }

  @Override
  public int countFreed() {
    int count = completed - counted;
    counted = completed;
    return count;
  }

  @Override
  public int onReceived(long id, int immediate) {
    ledger.receiveCompletions++;
    return receives.onReceived(WorkId.slot(id));
  }

  @Override
  public void onReceiveFailed() {
    receives.onFailed();
  }

  @Override
  public UnsafeBuffer received() {
    return receives.newest();
  }

  @Override
  public int release() {
    wide.trim();
    return receives.repost();
  }

  @Override
  public boolean isIdle() {
    return receives.posted() == 0 && flushed == completed && urgentPosted == urgentCompleted;
  }

  @Override
  public void close() {
    while (completed != claimed) {
      giveBack(buffers[completed++ & mask]);
    }
    pool.forget(onPoolReady);
  }

  @Override
  public String toString() {
    return "sending=" + (posted - completed) + " queued=" + (claimed - posted);
  }

  final boolean holdsNoBuffer() {
    return claimed == completed;
  }

  /** Sends bytes that nothing waits before, if the link can do so without the queue pair. */
  boolean copyOut(long address, int length) {
    return false;
  }

  /** Nothing is posted after a refusal, since the peer would read it behind a gap. */
  private void postChain() {
    try {
      if (!refused) {
        ledger.posts++;
        queuePair.post(requests.send(0));
      }
    } catch (RdmaException e) {
      refused = true;
      refusal = e;
      onPoolReady.run();
    }
  }

  private SendPool.Buffer takeWide() {
    if (claimed - completed > mask) {
      SendPool.Buffer[] more = new SendPool.Buffer[2 * buffers.length];
      int[] moreLengths = new int[more.length];
      for (int i = completed; i != claimed; i++) {
        more[i & (more.length - 1)] = buffers[i & mask];
        moreLengths[i & (more.length - 1)] = lengths[i & mask];
      }
      buffers = more;
      lengths = moreLengths;
      mask = more.length - 1;
    }
    return wide.take();
  }

  private void describe(int place, int kind, long address, int length, int key) {
    ledger.sends++;
    SendRequest request =
        requests.send(place).send(WorkId.of(owner, kind, 0)).segment(address, length, key);
    if (length <= inlineBytes) {
      request.inline();
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void giveBack(SendPool.Buffer buffer) {
    if (buffer == own) {
      setOwnTaken(false);
    } else if (buffer.wideIndex() >= 0) {
      wide.put(buffer);
    } else {
      pool.release(buffer);
    }
  }

  private void setOwnTaken(boolean taken) {
    pool.countOwn(Boolean.compare(taken, ownIsTaken));
    ownIsTaken = taken;
  }
}
