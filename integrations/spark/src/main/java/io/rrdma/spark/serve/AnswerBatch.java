package io.rrdma.spark.serve;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.wire.ShuffleWire;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The answers that a worker has made in one go, and then hands to the loop. */
final class AnswerBatch {
  /** A piece that is in the page cache and mapped, and has yet to be granted. */
  record Grantable(PieceAsk ask, long blockLength, long stamp, MappedFiles.Lease lease) {}

  static final int MAX_PIECE_BYTES = 512 << 10;
  private static final int FULL_BYTES = 256 << 10;
  private static final int FULL_GRANTABLE_BYTES = 2 << 20;

  /** It starts small, since hundreds of peers may each ask for a few bytes, or only for grants. */
  final ByteBuf message = ShuffleWire.BUFFERS.directBuffer(8 << 10, ShuffleWire.MAX_MESSAGE_BYTES);

  /** The slots that the message answers. */
  final BitSet slots = new BitSet();

  final List<Grantable> grantables = new ArrayList<>();

  private long grantableBytes;

  void add(Grantable piece) {
    grantables.add(piece);
    grantableBytes += piece.lease.length;
  }

  boolean isFull() {
    return message.readableBytes() >= FULL_BYTES || grantableBytes >= FULL_GRANTABLE_BYTES;
  }

  void discard() {
    message.release();
    grantables.forEach(piece -> piece.lease.release());
  }
}
