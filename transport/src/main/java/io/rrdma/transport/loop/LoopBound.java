package io.rrdma.transport.loop;

import org.agrona.DirectBuffer;

/** Implemented by every connection, for the modules that build on the transport. */
public interface LoopBound {
  Loop loop();

  /** Lets messages exceed the limit by 64 KiB, for the caller's own header. Once established. */
  void allowHeadroom();

  /** Drops large messages beyond so many bytes at once, as for a peer that is not yet admitted. */
  void limitArriving(long bytes);

  /**
   * Says that the message just offered gives the peer work. Such messages leave in small batches,
   * before the turn ends, so that the two ends work at the same time.
   */
  void onWorkOffered();

  /**
   * Offers a message of several buffers with no copy. If it is taken, its bytes must stay unchanged
   * until {@code onReturn} has run, which may be at once.
   */
  boolean lend(int stream, DirectBuffer buffer, int offset, int length, Runnable onReturn);
}
