package io.rrdma.transport.pool;

import org.agrona.concurrent.UnsafeBuffer;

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

  public LargeMessage(int capacity) {
    bytes = new UnsafeBuffer(new byte[capacity]);
  }

  public LargeMessage start(int stream, int length) {
    this.stream = stream;
    this.length = length;
    position = 0;
    stalledTicks = 0;
    return this;
  }
}
