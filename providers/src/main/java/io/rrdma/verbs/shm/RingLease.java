package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.SharedFiles;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.SoftCompletionQueue;
import io.rrdma.verbs.soft.SoftLink;
import io.rrdma.verbs.soft.SoftMessage;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Lends one queue pair the records of its peer's rings, to write and to read in place. */
final class RingLease implements SoftLink.LentRing {
  /** Whether the queue pair is connected. */
  boolean connected = true;

  /** Whether a send would overtake one that waits in the queue pair, or the peer has paused it. */
  boolean mustQueue;

  private final DeviceScheduler scheduler;
  private final PeerPort peer;
  private final ShmRing.Writer writer;
  private final ShmRing.Reader reader;
  private final SoftCompletionQueue arrivals;
  private final long id;
  private final int depth;
  private final int maxBytes;
  private final ByteBuffer memory;
  private final long memoryAddress;
  private final int queuePair;
  private final long ends;
  private final long inwards;
  private final int flags;
  private boolean claimed;

  // The sends that have arrived and are not yet released: how many, and their places in the ring.
  private int lent;
  private int oldest;
  private int newest;

  /** {@code ends} and {@code flags} are those of the queue pair's own records. */
  RingLease(
      DeviceScheduler scheduler,
      PeerPort peer,
      SoftCompletionQueue arrivals,
      Terms terms,
      long ends,
      int flags) {
    this.scheduler = scheduler;
    this.peer = peer;
    this.arrivals = arrivals;
    this.ends = ends;
    inwards = Layout.reverse(ends);
    this.flags = flags | SoftMessage.LAST;
    id = terms.id();
    depth = terms.depth();
    maxBytes = terms.maxBytes();
    writer = peer.writer;
    reader = peer.reader;
    memory = peer.bytes();
    memoryAddress = MemorySegment.ofBuffer(memory).address();
    queuePair = Layout.source(ends);
  }

  @Override
  public ByteBuffer memory() {
    return memory;
  }

  @Override
  public long claim(int length) {
    Objects.checkIndex(length, maxBytes + 1);
    int word = Layout.word(Layout.PLAIN_SEND, flags, length);
    try (var _ = scheduler.lock()) {
      if (!connected || mustQueue || !peer.hasRoom(word)) {
        return NO_ROOM;
      }
      claimed = writer.claimed = true;
      writer.prepare(word, ends);
      return writer.address + Layout.HEADER;
    }
  }

  @Override
  public void post() {
    try (var _ = scheduler.lock()) {
      if (claimed && connected) {
        writer.publish();
        claimed = writer.claimed = false;
        peer.flush();
      } else {
        unclaim();
      }
    }
  }

  @Override
  public void expectAnother() {
    try (var _ = scheduler.lock()) {
      if (connected && !peer.isClosed()) {
        writer.takeLines();
      }
    }
  }

  @Override
  public void release(int count) {
    try (var _ = scheduler.lock()) {
      if (count > lent && connected) {
        throw new IllegalArgumentException(count + " sends were released, of " + lent);
      }
      for (int left = Math.min(count, lent); left > 0; left--, lent--) {
        oldest = reader.takeBack(oldest);
      }
      peer.onReturned();
    }
  }

  @Override
  public SharedFiles files() {
    return new PoolFiles(peer.workspace, peer.address.process());
  }

  @Override
  public void recall() {
    unclaim();
    release(lent);
  }

  /** Lends the reader's next record, if it is for this queue pair and the terms allow it. */
  boolean take(int word, long recordEnds) {
    int length = Layout.length(word);
    if (recordEnds != inwards
        || !connected
        || !Layout.isWholePlainSend(word)
        || length > maxBytes
        || isFull()) {
      return false;
    }
    int offset = (int) (reader.address - memoryAddress) + Layout.HEADER;
    arrivals.addArrival(id, queuePair, offset, length, Layout.flags(word));
    newest = reader.lend(lent == 0 ? 0 : newest);
    oldest = lent++ == 0 ? newest : oldest;
    return true;
  }

  boolean isFull() {
    return lent >= depth;
  }

  private void unclaim() {
    if (claimed) {
      claimed = writer.claimed = false;
      peer.onUnclaimed();
    }
  }
}
