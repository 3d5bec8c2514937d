package io.rrdma.transport.room;

import org.agrona.BitUtil;

/**
 * A pool: the file in which one end of a connection leaves its large messages for the other.
 * Numbers have the host's order.
 *
 * <pre>
 *   pool   0          64        128
 *          | attached | waiting | slot | slot | ...
 *
 *   slot   0         128
 *          | receipt | message, up to a multiple of 128 bytes |
 * </pre>
 *
 * The receiver writes a message's ticket, which is even, into the receipt when it has finished with
 * the message, and that ticket plus 1 while it keeps it.
 */
final class PoolLayout {
  /** Set by the receiver once it has mapped the file. */
  static final int ATTACHED = 0;

  /** Set by a sender that wants to hear of the next change, and cleared by the receiver. */
  static final int WAITING = 64;

  /** Processors fetch cache lines in pairs. */
  static final int RECEIPT_BYTES = 128;

  static final int FIRST_SLOT = 128;
  static final int KEPT = 1;

  private PoolLayout() {}

  static int slotBytes(int length) {
    return RECEIPT_BYTES + BitUtil.align(length, RECEIPT_BYTES);
  }
}
