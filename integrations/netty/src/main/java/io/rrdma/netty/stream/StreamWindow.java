package io.rrdma.netty.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** How far the peer may send beyond what the pipeline has taken. */
public final class StreamWindow {
  /** The size of a window that is not set. It grows while its reader is fast. */
  public static final int USUAL_BYTES = 256 << 10;

  private static final int MOST_GROWN_BYTES = 4 << 20;

  /** A reader that takes a quarter of the window so soon may have to wait for the rest. */
  private static final long FAST_NS = MILLISECONDS.toNanos(5);

  private final int mostBytes;
  private int size;
  private long limit;
  private long received;
  private long consumed;
  private long raisedNs = System.nanoTime();

  /** With 0 it is of the usual size. */
  StreamWindow(int bytes) {
    size = bytes == 0 ? USUAL_BYTES : Math.max(bytes, StreamFormat.FIRST_BYTES);
    mostBytes = bytes == 0 ? MOST_GROWN_BYTES : size;
    limit = size;
  }

  int size() {
    return size;
  }

  long limit() {
    return limit;
  }

  /** Throws if the peer had no right to send these bytes. */
  void onReceived(int bytes) {
    received += bytes;
    if (received > limit + StreamFormat.LAST_BYTES) {
      throw StreamFormat.violation("A Netty channel was sent more than its window");
    }
  }

  /** Returns whether the limit has risen. */
  boolean onConsumed(int bytes) {
    consumed += bytes;
    if (consumed + size - limit < size / 4) {
      return false;
    }
    long nowNs = System.nanoTime();
    if (nowNs - raisedNs < FAST_NS && received - consumed < size / 4) {
      size = (int) Math.min(mostBytes, 2L * size);
    }
    raisedNs = nowNs;
    limit = consumed + size;
    return true;
  }
}
