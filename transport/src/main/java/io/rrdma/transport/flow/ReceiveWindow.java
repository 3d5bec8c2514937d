package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ReceiveRequest;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A connection's receive buffers, which are filled and reposted in turn. Their slab ends with one
 * send buffer and the few bytes that sends of credits and atomics need, so that the connection can
 * do without the pool.
 */
public final class ReceiveWindow {
  /** How many reads, writes and atomics a connection has posted at most. */
  public static final int OPERATION_SLOTS = 16;

  /** How many sends of nothing but credits a connection has posted at most. */
  public static final int CREDIT_SLOTS = 4;

  private static final int RESULT_BYTES = OPERATION_SLOTS * Long.BYTES;
  private static final int TAIL_BYTES = RESULT_BYTES + CREDIT_SLOTS * Frames.MIN_SEND_BYTES;

  private final Slab slab;
  private final UnsafeBuffer bytes;
  private final QueuePair queuePair;
  private final long owner;
  private final int window;
  private final int bufferBytes;
  private final ReceiveRequest[] requests;
  private int nextToPost;
  private int unposted;

  /**
   * Makes a window with nothing posted.
   *
   * @param requests the loop's scratch requests, at least a window of them
   */
  public ReceiveWindow(
      Slab slab,
      QueuePair queuePair,
      long owner,
      int window,
      int bufferBytes,
      ReceiveRequest[] requests) {
    this.slab = slab;
    bytes = slab.bytes;
    this.queuePair = queuePair;
    this.owner = owner;
    this.window = window;
    this.bufferBytes = bufferBytes;
    this.requests = requests;
    unposted = window;
  }

  public static int slabBytes(int window, int bufferBytes) {
    return Math.ceilDiv((window + 1) * bufferBytes, Long.BYTES) * Long.BYTES + TAIL_BYTES;
  }

  public Slab slab() {
    return slab;
  }

  public UnsafeBuffer bytes() {
    return bytes;
  }

  /** Where an atomic puts its result. */
  public int resultOffset(int slot) {
    return slab.bytes.capacity() - TAIL_BYTES + slot * Long.BYTES;
  }

  SendPool.Buffer sendBuffer() {
    return slab.buffer(window * bufferBytes, bufferBytes);
  }

  int creditsOffset(int slot) {
    return slab.bytes.capacity() - TAIL_BYTES + RESULT_BYTES + slot * Frames.MIN_SEND_BYTES;
  }

  /** Notes that a receive has completed, and returns the offset of its buffer. */
  public int onCompleted(int slot) {
    unposted++;
    return slot * bufferBytes;
  }

  /** Posts the buffers that have been read, in one chain, and returns how many. */
  public int repost() {
    int count = unposted;
    if (count == 0) {
      return 0;
    }
    for (int i = 0; i < count; i++) {
      requests[i]
          .receive(WorkId.of(owner, WorkId.RECEIVE, nextToPost))
          .segment(slab.address + (long) nextToPost * bufferBytes, bufferBytes, slab.key);
      if (i > 0) {
        requests[i - 1].next(requests[i]);
      }
      nextToPost = nextToPost + 1 == window ? 0 : nextToPost + 1;
    }
    unposted = 0;
    queuePair.post(requests[0]);
    return count;
  }

  public int posted() {
    return window - unposted;
  }
}
