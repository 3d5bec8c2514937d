package io.rrdma.basics.blocks;

/**
 * The client grants a buffer of {@link #SLOTS} blocks, and the server moves blocks into and out of
 * it, so the file itself is open to nobody. A message's stream says what it is.
 */
final class BlockProtocol {
  static final int BLOCK_BYTES = 4096;

  /** How many requests a client may have open, each with its own slot of the buffer. */
  static final int SLOTS = 16;

  /** From the client, its buffer as a remote region. The answer is the number of blocks. */
  static final int ATTACH = 1;

  /** A request is one number, {@code block * SLOTS + slot}, which comes back when it is done. */
  static final int GET = 2;

  static final int PUT = 3;

  private BlockProtocol() {}

  static long request(long block, int slot) {
    return block * SLOTS + slot;
  }

  static long block(long request) {
    return request / SLOTS;
  }

  static int slot(long request) {
    return (int) (request % SLOTS);
  }
}
