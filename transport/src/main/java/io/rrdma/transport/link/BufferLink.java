package io.rrdma.transport.link;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.SendRequest;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A link through registered buffers, as an adapter needs them. Sends take at most a window of
 * buffers. One of those is the connection's own, so that it can send whatever others hold of the
 * pool.
 *
 * <pre>
 *   slab   | receive buffers | own send buffer | urgent sends |
 * </pre>
 */
public class BufferLink implements Link {
  /** How many urgent sends a link has posted at most. */
  public static final int URGENT_SLOTS = 4;

  /**
   * What a link is made of.
   *
   * @param slab at least {@link #slabBytes}
   */
  public record Gear(
      QueuePair queuePair,
      Slab slab,
      SendPool pool,
      Requests requests,
      Agenda agenda,
      int window) {}

  private final QueuePair queuePair;
  private final Slab slab;
  private final SendPool pool;
  private final Requests requests;
  private final Runnable onPoolReady;
  private final long owner;
  private final int window;
  private final int receives;
  private final int bufferBytes;
  private final int inlineBytes;
  private final SendPool.Buffer own;
  private final SendPool.Buffer[] buffers;
  private final int[] lengths;
  private final int mask;
  private boolean ownIsTaken;

  // Send buffers pass these marks in order.
  private int claimed;
  private int posted;
  private int flushed;
  private int completed;
  private int counted;

  private int urgentPosted;
  private int urgentCompleted;
  private int nextReceive;
  private int unposted;

  /** Makes a link whose receives the first {@link #release} posts. */
  public BufferLink(Gear gear, int receives) {
    this.receives = receives;
    queuePair = gear.queuePair;
    slab = gear.slab;
    pool = gear.pool;
    requests = gear.requests;
    onPoolReady = gear.agenda::onRoomMade;
    owner = gear.agenda.owner;
    window = gear.window;
    bufferBytes = pool.bufferBytes;
    inlineBytes = queuePair.config().maxInlineBytes();
    own = slab.buffer(receives * bufferBytes, bufferBytes);
    mask = BitUtil.findNextPositivePowerOfTwo(window) - 1;
    buffers = new SendPool.Buffer[mask + 1];
    lengths = new int[mask + 1];
    unposted = receives;
  }

  public static int slabBytes(int receives, int bufferBytes) {
    return (receives + 1) * bufferBytes + URGENT_SLOTS * Frames.MIN_SEND_BYTES;
  }

  @Override
  public boolean hasRoom() {
    return claimed - completed < window && (!ownIsTaken || pool.hasFreeOrTells(onPoolReady));
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  public long claim() {
    SendPool.Buffer buffer = ownIsTaken ? pool.take() : own;
    setOwnTaken(true);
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
    }
  }

  /** Posts one chain, which costs an adapter one doorbell. */
  @Override
  public void flush() {
    if (flushed != posted) {
      for (int i = 0; flushed != posted; i++, flushed++) {
        SendPool.Buffer buffer = buffers[flushed & mask];
        describe(i, WorkId.SEND, buffer.address(), lengths[flushed & mask], buffer.key());
      }
      queuePair.post(requests.send(0));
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
    queuePair.post(requests.send(0));
  }

  @Override
  public void onSent(long id) {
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
    unposted++;
    return WorkId.slot(id) * bufferBytes;
  }

  @Override
  public void onReceiveFailed() {
    unposted++;
  }

  @Override
  public UnsafeBuffer received() {
    return slab.bytes;
  }

  @Override
  public int release() {
    int count = unposted;
    for (int i = 0; i < count; i++) {
      requests
          .receive(i)
          .receive(WorkId.of(owner, WorkId.RECEIVE, nextReceive))
          .segment(slab.address + (long) nextReceive * bufferBytes, bufferBytes, slab.key);
      nextReceive = nextReceive + 1 == receives ? 0 : nextReceive + 1;
    }
    unposted = 0;
    if (count > 0) {
      queuePair.post(requests.receive(0));
    }
    return count;
  }

  @Override
  public boolean isIdle() {
    return unposted == receives && flushed == completed && urgentPosted == urgentCompleted;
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

  private void describe(int place, int kind, long address, int length, int key) {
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
    } else {
      pool.release(buffer);
    }
  }

  private void setOwnTaken(boolean taken) {
    pool.countOwn(Boolean.compare(taken, ownIsTaken));
    ownIsTaken = taken;
  }
}
