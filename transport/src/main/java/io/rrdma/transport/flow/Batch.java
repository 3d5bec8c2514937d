package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a flood of small messages on shm in a slot of the pool, as the frames of a send. There
 * they are written once, and the reader can be far enough behind to be fast.
 */
public final class Batch {
  /** Shorter messages cost their reader more than their bytes do, and gain nothing. */
  static final int LEAST_MESSAGE_BYTES = 256;

  private static final int SLOT_BYTES = 64 << 10;

  /** A turn with so many bytes of such messages is a flood. */
  private static final int FLOOD_BYTES = 32 << 10;

  private final SendQueue queue;
  private final @Nullable PoolWriter pools;
  private int slot;
  private long start;
  private int used;

  /** The longest message that the open batch takes, or -1. */
  private int room = -1;

  private int turnBytes;
  private boolean opened;
  private boolean flooding;

  public Batch(SendQueue queue, @Nullable PoolWriter pools) {
    this.queue = queue;
    this.pools = pools;
  }

  boolean isOpen() {
    return start != 0;
  }

  boolean takes(int length) {
    return length <= room;
  }

  /**
   * Counts a message that needs a new send, and in a flood opens a batch for it instead.
   *
   * @return false if it must wait; else it goes into the batch if that is open
   */
  boolean prepareFor(int length) {
    if (pools == null
        || queue.narrowBytes() > SLOT_BYTES / 4
        || length < LEAST_MESSAGE_BYTES
        || (!flooding && length <= queue.reserved())) {
      return true;
    }
    turnBytes = Math.min(FLOOD_BYTES, turnBytes + queue.narrowBytes());
    if (flooding) {
      return open();
    }
    flooding = turnBytes == FLOOD_BYTES;
    return true;
  }

  boolean isFlooding() {
    return flooding;
  }

  UnsafeBuffer memory() {
    return Objects.requireNonNull(pools).pool().bytes;
  }

  /** The address of the next message. */
  long body() {
    return start + used + Frames.HEADER_BYTES;
  }

  /** Ends the next message's frame, and returns the address of its body. */
  long commit(int stream, int length) {
    long body = body();
    used += Frames.HEADER_BYTES + length;
    room -= Frames.HEADER_BYTES + length;
    Frames.putHeader(body - Frames.HEADER_BYTES, Frames.MESSAGE, stream, length);
    return body;
  }

  /** Sends the open batch, if there is one. That must come before any other frame. */
  void close() {
    if (start != 0 && pools != null) {
      start = 0;
      room = -1;
      turnBytes = Math.min(FLOOD_BYTES, turnBytes + used);
      if (used == 0) {
        pools.pool().untake();
      } else {
        pools.pool().shorten(used);
        pools.name(Frames.BATCH, 0, slot, used, pools.pool().ticket());
      }
    }
  }

  /** After the turn's last {@link #close}. A turn with no such message changes nothing. */
  void onTurnEnded() {
    if (turnBytes > 0 || opened) {
      flooding = turnBytes == FLOOD_BYTES;
      turnBytes = 0;
      opened = false;
    }
  }

  /** Returns false if the pool is full. Where it cannot be used, no batch is opened. */
  boolean open() {
    PoolWriter writer = Objects.requireNonNull(pools);
    opened = true;
    slot = queue.reserve(PoolWriter.FRAME_BYTES) ? writer.take(SLOT_BYTES, false) : PoolWriter.WAIT;
    if (slot == PoolWriter.WAIT) {
      turnBytes = FLOOD_BYTES;
    } else if (slot != PoolWriter.UNPOOLED) {
      start = writer.pool().bytes.addressOffset() + slot;
      used = 0;
      room = SLOT_BYTES - Frames.HEADER_BYTES;
    }
    return slot != PoolWriter.WAIT;
  }
}
