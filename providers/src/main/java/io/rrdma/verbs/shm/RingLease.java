package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.SharedRing;
import io.rrdma.verbs.soft.LentRing;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.nio.ByteBuffer;

/** Lends one queue pair the records of its peer's rings, to write and to read in place. */
final class RingLease implements LentRing {
  private final Peer peer;
  private final SoftDevice device;
  private final SoftQueuePair queuePair;
  private final RingWriter writer;
  private final RingReader reader;
  private final Terms terms;
  private final long outwards;
  private final long inwards;
  private final int recordBytes;

  /** Whether the queue pair's records go by the core alone, as when it has stopped. */
  boolean suspended;

  private boolean claimed;
  private int lent;

  RingLease(Peer peer, SoftQueuePair queuePair, SharedRing.Terms terms, int local, int remote) {
    this.peer = peer;
    this.queuePair = queuePair;
    this.terms = terms;
    device = peer.port.device;
    writer = peer.writer;
    reader = peer.reader;
    outwards = Layout.ends(remote, local);
    inwards = Layout.ends(local, remote);
    recordBytes = Layout.wholePairs(Layout.HEADER + terms.maxBytes());
  }

  @Override
  public ByteBuffer memory() {
    return peer.bytes;
  }

  @Override
  public long claim() {
    device.lock();
    try {
      if (suspended
          || peer.congested
          || queuePair.hasUnfinishedRequests()
          || !writer.hasRoom(recordBytes)) {
        return NO_ROOM;
      }
      claimed = writer.claimed = true;
      return writer.address + Layout.HEADER;
    } finally {
      device.unlock();
    }
  }

  @Override
  public void post(int length) {
    device.lock();
    try {
      claimed = writer.claimed = false;
      if (peer.isClosed()) {
        peer.onReturned();
      } else if (length > 0 && queuePair.link() != null) {
        writer.publish(Layout.word(Layout.PLAIN_SEND, Outbound.LAST, length), outwards);
        peer.flush();
      }
    } finally {
      device.unlock();
    }
  }

  @Override
  public void release(int count, int offset) {
    device.lock();
    try {
      lent -= count;
      reader.onReturned(count, offset - Layout.HEADER);
      peer.onReturned();
    } finally {
      device.unlock();
    }
  }

  @Override
  public void recall() {
    writer.claimed &= !claimed;
    reader.onRecalled(lent);
    claimed = false;
    lent = 0;
    peer.onReturned();
  }

  /** Lends the reader's next record, if that is a send to this queue pair which it can take. */
  boolean take(int word) {
    if (!Layout.isSimpleSend(word)
        || reader.ends() != inwards
        || suspended
        || lent == terms.depth()) {
      return false;
    }
    queuePair.onArrived(terms.id(), reader.nextInFile() + Layout.HEADER, Layout.length(word));
    reader.lend();
    lent++;
    return true;
  }
}
