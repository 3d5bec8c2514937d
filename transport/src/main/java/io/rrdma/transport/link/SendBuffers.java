package io.rrdma.transport.link;

import org.agrona.BitUtil;

/**
 * The buffers of a link's sends, by each send's number. One is the connection's own, so that it can
 * send whatever others hold of the pool. While there are wide buffers, sends take those instead.
 */
@SuppressWarnings("ReferenceEquality") // Storing a reference costs a collector barrier.
final class SendBuffers {
  /** In place of the length of a send whose buffer has gone back before its completion. */
  private static final int RETURNED = -1;

  final SendPool.Buffer own;
  final WideBuffers wide;

  private final SendPool pool;
  private final Runnable onPoolReady;

  /** Then a send that takes the own buffer is signalled, and need not wait for a later one. */
  private final boolean ownComesLast;

  private SendPool.Buffer[] buffers;
  private int[] lengths;
  private int mask;
  private int held;
  private boolean ownIsTaken;

  SendBuffers(BufferLink.Gear gear, SendPool.Buffer own) {
    LinkShape shape = gear.shape();
    this.own = own;
    pool = gear.pool();
    onPoolReady = gear.agenda()::onRoomMade;
    ownComesLast = shape.signalEvery() > 1;
    wide = new WideBuffers(gear.supply(), shape.mostWide(), shape.spareWide(), onPoolReady);
    mask = BitUtil.findNextPositivePowerOfTwo(shape.places()) - 1;
    buffers = new SendPool.Buffer[mask + 1];
    lengths = new int[mask + 1];
  }

  /** Whether a buffer that is not wide is free. If not, the agenda is told once one is. */
  boolean hasNarrow() {
    return !ownIsTaken || pool.hasFreeOrTells(onPoolReady);
  }

  /** Gives a send its buffer. {@code oldest} is the first send that has not completed. */
  SendPool.Buffer take(int send, int oldest) {
    SendPool.Buffer buffer;
    if (wide.count() > 0) {
      if (send - oldest > mask) {
        lengthen(oldest, send);
      }
      buffer = wide.take();
    } else if (ownIsTaken || (ownComesLast && pool.hasFree())) {
      buffer = pool.take();
    } else {
      buffer = own;
      setOwnTaken(true);
    }
    if (buffers[send & mask] != buffer) {
      buffers[send & mask] = buffer;
    }
    held++;
    return buffer;
  }

  SendPool.Buffer of(int send) {
    return buffers[send & mask];
  }

  int length(int send) {
    return lengths[send & mask];
  }

  void setLength(int send, int length) {
    lengths[send & mask] = length;
  }

  /** Takes back the buffer of a send that has been read, and keeps its place until {@link #end}. */
  void giveBackEarly(int send) {
    giveBack(of(send));
    setLength(send, RETURNED);
  }

  void end(int send) {
    if (length(send) == RETURNED) {
      setLength(send, 0);
    } else {
      giveBack(of(send));
    }
  }

  boolean holdsNone() {
    return held == 0;
  }

  void close() {
    pool.forget(onPoolReady);
  }

  private void lengthen(int oldest, int next) {
    SendPool.Buffer[] more = new SendPool.Buffer[2 * buffers.length];
    int[] moreLengths = new int[more.length];
    for (int i = oldest; i != next; i++) {
      more[i & (more.length - 1)] = of(i);
      moreLengths[i & (more.length - 1)] = length(i);
    }
    buffers = more;
    lengths = moreLengths;
    mask = more.length - 1;
  }

  private void giveBack(SendPool.Buffer buffer) {
    held--;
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
