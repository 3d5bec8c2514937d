package io.rrdma.spark.serve;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.wire.BlockRange;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleWire;

/** A peer's wish for the piece of a block that starts at an offset. */
record PieceAsk(int slot, boolean mayRead, BlockRange block, long offset) {
  static PieceAsk read(RecordReader in) {
    PieceAsk ask =
        new PieceAsk(in.nextByte(), in.nextByte() != 0, BlockRange.read(in), in.nextLong());
    ShuffleWire.expect(ask.offset >= 0, "an offset that is not negative");
    return ask;
  }

  PieceAsk asMessage() {
    return new PieceAsk(slot, false, block, offset);
  }

  /** Writes the fields that both kinds of piece start with. */
  ByteBuf answer(ByteBuf out, int type, long blockLength, long stamp, int length) {
    return out.writeByte(type)
        .writeByte(slot)
        .writeLongLE(blockLength)
        .writeLongLE(stamp)
        .writeIntLE(length);
  }
}
