package io.rrdma.transport.flow;

import io.rrdma.transport.link.FixedBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A message that is partly sent or partly received, on the heap. */
public final class LargeMessage {
  /** Room for its bytes. While it arrives, that may be less than its length. */
  public final UnsafeBuffer bytes;

  /** Gives the bytes back, if they are only lent. */
  final @Nullable Runnable onReturn;

  int stream;

  /** The length of the whole message. */
  int length;

  /** How many of its bytes have been sent or received. */
  int position;

  /** Heartbeat ticks since its last fragment came. */
  int stalledTicks;

  /** What it counts against a quota. */
  long chargedBytes;

  LargeMessage(int capacity) {
    this(new FixedBuffer(new byte[capacity]), null);
  }

  LargeMessage(UnsafeBuffer bytes, @Nullable Runnable onReturn) {
    this.bytes = bytes;
    this.onReturn = onReturn;
  }

  LargeMessage start(int stream, int length) {
    this.stream = stream;
    this.length = length;
    position = 0;
    stalledTicks = 0;
    chargedBytes = 0;
    return this;
  }
}
