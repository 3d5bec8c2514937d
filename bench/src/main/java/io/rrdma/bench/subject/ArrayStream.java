package io.rrdma.bench.subject;

import java.util.stream.IntStream;

/**
 * One end of an endless stream of {@code byte[]}. The sender goes round a few arrays that never
 * change, so a library may queue them, and making them is no part of the measurement.
 */
public final class ArrayStream {
  private static final int CYCLE_BYTES = 16 << 10;

  private final Payload payload;
  private final byte[][] cycle;
  private int place;
  private long checked;

  public ArrayStream(int size) {
    payload = new Payload(size);
    // An odd count, since batches that might get lost come in powers of two.
    int count = Math.clamp(CYCLE_BYTES / size, 2, 250) | 1;
    cycle = IntStream.range(0, count).mapToObj(payload::newArray).toArray(byte[][]::new);
  }

  /** The sender's next element. */
  public byte[] next() {
    return cycle[advance()];
  }

  /** Checks the receiver's next element. */
  public void check(byte[] element) {
    payload.checkCopy(element, advance(), checked++);
  }

  private int advance() {
    int now = place;
    place = now + 1 == cycle.length ? 0 : now + 1;
    return now;
  }
}
