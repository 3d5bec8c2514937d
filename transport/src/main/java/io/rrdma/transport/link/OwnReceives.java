package io.rrdma.transport.link;

import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ReceiveRequest;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The receives that a link keeps posted: the connection's own buffers, or while there are wide ones
 * those. A posted receive cannot be taken back, so the kinds change places as sends use them up.
 */
public final class OwnReceives extends Receives {
  private final WideBuffers wide;
  private final Ledger ledger;
  private final QueuePair queuePair;
  private final Slab slab;
  private final Requests requests;
  private final long owner;
  private final int own;
  private final int bufferBytes;
  private UnsafeBuffer newest;
  private int nextOwn;
  private int posted;
  private int mostWide = Integer.MAX_VALUE;

  /** The first {@link #repost} posts the first {@code own} buffers of the slab. */
  public OwnReceives(BufferLink.Gear gear, int own) {
    this.own = own;
    queuePair = gear.queuePair();
    slab = gear.backing().slab();
    ledger = gear.ledger();
    requests = gear.requests();
    owner = gear.agenda().owner;
    bufferBytes = gear.pool().bufferBytes;
    wide = new WideBuffers(gear.supply(), gear.shape().mostWide(), 0, gear.agenda()::flushLater);
    newest = slab.bytes;
  }

  @Override
  public int posted() {
    return posted;
  }

  @Override
  public int wide() {
    return wide.count();
  }

  @Override
  public void growTo(int count, int bytes) {
    wide.growTo(count, bytes);
  }

  @Override
  public void limitWide(int count) {
    mostWide = count;
  }

  @Override
  public void giveUp() {
    wide.giveUp();
  }

  @Override
  public void trim() {
    wide.trim();
  }

  @Override
  int slabBytes() {
    return own * bufferBytes;
  }

  @Override
  boolean areOver() {
    return posted == 0;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
  int onReceived(int slot) {
    ledger.receiveCompletions++;
    posted--;
    if (slot < own) {
      if (newest != slab.bytes) {
        newest = slab.bytes;
      }
      return slot * bufferBytes;
    }
    SendPool.Buffer buffer = wide.get(slot - own);
    wide.put(buffer); // It is not posted or freed before the next repost.
    newest = buffer.bytes();
    return 0;
  }

  @Override
  void onFailed() {
    posted--;
  }

  @Override
  UnsafeBuffer newest() {
    return newest;
  }

  @Override
  int repost() {
    boolean isWide = wide.count() > 0;
    int count =
        isWide
            ? Math.min(Math.min(wide.count(), mostWide) - posted, wide.freeCount())
            : own - posted;
    for (int left = count; left > 0; ) {
      int chain = Math.min(left, requests.longestChain());
      for (int i = 0; i < chain; i++) {
        describe(requests.receive(i), isWide);
      }
      left -= chain;
      posted += chain;
      queuePair.post(requests.receive(0));
    }
    return Math.max(0, count);
  }

  private void describe(ReceiveRequest request, boolean isWide) {
    if (isWide) {
      SendPool.Buffer buffer = wide.take();
      request
          .receive(WorkId.of(owner, WorkId.RECEIVE, own + buffer.wideIndex()))
          .segment(buffer.address(), wide.bufferBytes(), buffer.key());
    } else {
      request
          .receive(WorkId.of(owner, WorkId.RECEIVE, nextOwn))
          .segment(slab.address + (long) nextOwn * bufferBytes, bufferBytes, slab.key());
      nextOwn = nextOwn + 1 == own ? 0 : nextOwn + 1;
    }
  }
}
