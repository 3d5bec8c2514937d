package io.rrdma.transport.pool;

import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A message that is partly sent or partly received, on the heap. */
public final class LargeMessage {
  public final UnsafeBuffer bytes;
  public int stream;

  /** The length of the whole message. */
  public int length;

  /** How many of its bytes have been sent or received. */
  public int position;

  /** Heartbeat ticks since its last fragment came. */
  public int stalledTicks;

  /** Gives the bytes back, if they are only lent. */
  final @Nullable Runnable onReturn;

  public LargeMessage(int capacity) {
    this(new FixedBuffer(new byte[capacity]), null);
  }

  public LargeMessage(UnsafeBuffer bytes, @Nullable Runnable onReturn) {
    this.bytes = bytes;
    this.onReturn = onReturn;
  }

  public LargeMessage start(int stream, int length) {
    this.stream = stream;
    this.length = length;
    position = 0;
    stalledTicks = 0;
    return this;
  }
}
