package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Places a queue pair's inbound sends in receives, and completes those. */
@SuppressWarnings("EnumOrdinal") // Packed and unpacked within one process.
final class ReceiveFiller {
  private static final int CONNECTED = -1;

  final ReceiveQueue queue;
  final SoftCompletionQueue completions;
  final boolean shared;

  /** The number that completions show. */
  int queuePair;

  /** The queue pair that sent the datagram that is being placed, or {@link #CONNECTED}. */
  private int sender = CONNECTED;

  private final Segments segments;
  private boolean filling;
  private long id;
  private int filled;

  ReceiveFiller(
      NumberTable<SoftRegion> regions,
      int queuePair,
      ReceiveQueue queue,
      SoftCompletionQueue completions,
      boolean shared) {
    this.shared = shared;
    this.queuePair = queuePair;
    this.queue = queue;
    this.completions = completions;
    segments = new Segments(regions, queue.maxSegments);
  }

  boolean hasReceive() {
    return filling || !queue.isEmpty();
  }

  /** Places a datagram, whose first bytes are its routing header. */
  @Nullable SoftFault placeDatagram(
      int sender, MemorySegment source, long offset, int length, int flags, int immediate) {
    this.sender = sender;
    return place(source, offset, length, flags, immediate);
  }

  /** Spends a receive on the immediate data of a write. */
  @Nullable SoftFault announceWrite(int length, int flags, int immediate) {
    if (filling) {
      return SoftFault.BAD_REQUEST;
    } else if (queue.isEmpty()) {
      return SoftFault.NO_RECEIVE;
    }
    int kind = Completion.Kind.RECEIVE_WRITE_IMMEDIATE.ordinal();
    complete(queue.take(), kind, length, flags, immediate);
    return null;
  }

  void flush() {
    if (filling) {
      fail(Status.FLUSHED);
    }
    while (!shared && !queue.isEmpty()) {
      id = queue.take();
      fail(Status.FLUSHED);
    }
  }

  void clear() {
    if (!shared) {
      queue.clear();
    } else if (filling) {
      queue.release(1);
    }
    filling = false;
    sender = CONNECTED;
  }

  @Nullable SoftFault place(
      MemorySegment source, long offset, int length, int flags, int immediate) {
    if (!startFilling()) {
      return SoftFault.NO_RECEIVE;
    } else if (!fits(length)) {
      fail(Status.LOCAL_LENGTH_ERROR);
      return SoftFault.TOO_LONG;
    } else if (length > 0 && !segments.allowed(queue.scope, SoftRegion.LOCAL_WRITE)) {
      return loseBuffer();
    }
    segments.scatter(filled, source, offset, length);
    onPlaced(length, flags, immediate);
    return null;
  }

  /** The address for the next bytes of a send, or 0 if only {@link #place} can deal with them. */
  long room(int length) {
    SoftRegion region = startFilling() && fits(length) ? segments.only() : null;
    return region != null && region.lasting && segments.allowed(queue.scope, SoftRegion.LOCAL_WRITE)
        ? segments.firstAddress() + filled
        : 0;
  }

  void onPlaced(int length, int flags, int immediate) {
    filled += length;
    if ((flags & SoftMessage.LAST) != 0) {
      filling = false;
      complete(id, SoftCompletion.RECEIVED, filled, flags, immediate);
    }
  }

  /** Fails the receive that is being filled, since its memory is not registered. */
  SoftFault loseBuffer() {
    fail(Status.LOCAL_PROTECTION_ERROR);
    return SoftFault.LOCAL_BUFFER;
  }

  private boolean startFilling() {
    if (!filling && !queue.isEmpty()) {
      queue.describe(segments);
      id = queue.take();
      filled = 0;
      filling = true;
    }
    return filling;
  }

  private boolean fits(int length) {
    return (long) filled + length <= Math.min(segments.total(), SoftLimits.MAX_MESSAGE_BYTES);
  }

  private void fail(Status status) {
    filling = false;
    complete(id, SoftCompletion.outcome(status) | SoftCompletion.RECEIVED, 0, 0, 0);
  }

  private void complete(long id, int outcome, int length, int flags, int immediate) {
    outcome |= (flags & SoftMessage.SOLICITED) == 0 ? 0 : SoftCompletion.SOLICITED;
    outcome |= (flags & SoftMessage.IMMEDIATE) == 0 ? 0 : SoftCompletion.WITH_IMMEDIATE;
    outcome |= sender == CONNECTED ? 0 : SoftCompletion.DATAGRAM;
    completions.add(id, outcome, length, queuePair, queue, 1, immediate, sender);
  }
}
