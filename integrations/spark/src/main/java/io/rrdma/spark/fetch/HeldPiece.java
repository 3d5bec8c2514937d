package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Figures;
import io.rrdma.spark.wire.ShuffleWire;

/** A piece's bytes, which are counted and not used again until the last reference is released. */
final class HeldPiece extends CompositeByteBuf {
  private final Figures figures;
  private final Runnable onFree;
  private final int length;

  HeldPiece(ByteBuf bytes, Figures figures, Runnable onFree) {
    super(ShuffleWire.BUFFERS, true, 2);
    this.figures = figures;
    this.onFree = onFree;
    length = bytes.readableBytes();
    addComponent(true, bytes);
    figures.add(Figure.BUFFER_BYTES, length);
  }

  @Override
  protected void deallocate() {
    super.deallocate();
    onFree.run();
    figures.add(Figure.BUFFER_BYTES, -length);
  }
}
