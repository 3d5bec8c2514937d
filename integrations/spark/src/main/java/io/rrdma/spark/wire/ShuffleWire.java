package io.rrdma.spark.wire;

import io.netty.buffer.ByteBufAllocator;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.apache.spark.network.util.NettyUtils;

/**
 * A message is a sequence of records, each of which starts with its type. All is little-endian, and
 * docs/spark.md has the fields.
 */
public final class ShuffleWire {
  public static final int VERSION = 1;

  public static final int CHALLENGE = 1;
  public static final int HELLO = 2;
  public static final int WELCOME = 3;
  public static final int ASK = 4;
  public static final int DONE = 5;
  public static final int BYTES = 6;
  public static final int GRANT = 7;
  public static final int FAILED = 8;

  /** The pieces that a connection may have asked for or been granted. A slot is one byte. */
  public static final int SLOTS = 256;

  public static final int MAX_GRANT_BYTES = 8 << 20;
  public static final int MAX_MESSAGE_BYTES = 1 << 20;

  /** The pool of Spark's own fetches, so that ours keep no second one. */
  public static final ByteBufAllocator BUFFERS =
      NettyUtils.getSharedPooledByteBufAllocator(true, false);

  private ShuffleWire() {}

  /** Ends the connection's message, and then the connection, unless the peer has kept a rule. */
  public static void expect(boolean kept, String rule) {
    if (!kept) {
      throw violation(rule);
    }
  }

  public static RdmaException violation(String rule) {
    return new RdmaException(Reason.PROTOCOL_VIOLATION, "The shuffle's protocol demands " + rule);
  }
}
