package io.rrdma.netty.stream;

import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** A stream's output as the channel that a file region writes to. It never blocks. */
record RegionSink(StreamOutput output, ByteViews views) implements WritableByteChannel {
  @Override
  public int write(ByteBuffer source) {
    int start = source.position();
    for (int room; source.hasRemaining() && (room = output.room()) > 0; ) {
      int length = Math.min(room, source.remaining());
      views.add(source, length);
      if (!output.send()) {
        break;
      }
      source.position(source.position() + length);
    }
    return source.position() - start;
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
