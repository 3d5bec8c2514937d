package io.rrdma.verbs.iwarp;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;

/** A socket whose test decides how many bytes there are to read, and for how many there is room. */
final class FakeSocket implements ScatteringByteChannel, GatheringByteChannel {
  final ByteArrayOutputStream written = new ByteArrayOutputStream();
  ByteBuffer arriving = ByteBuffer.allocate(0);
  int room = Integer.MAX_VALUE;

  @Override
  public int read(ByteBuffer target) {
    int count = Math.min(target.remaining(), arriving.remaining());
    target.put(arriving.slice(arriving.position(), count));
    arriving.position(arriving.position() + count);
    return count;
  }

  @Override
  public long read(ByteBuffer[] targets, int offset, int length) {
    long count = 0;
    for (int i = offset; i < offset + length; i++) {
      count += read(targets[i]);
    }
    return count;
  }

  @Override
  public long read(ByteBuffer[] targets) {
    return read(targets, 0, targets.length);
  }

  @Override
  public int write(ByteBuffer source) {
    byte[] taken = new byte[Math.min(room, source.remaining())];
    source.get(taken);
    written.writeBytes(taken);
    room -= taken.length;
    return taken.length;
  }

  @Override
  public long write(ByteBuffer[] sources, int offset, int length) {
    long count = 0;
    for (int i = offset; i < offset + length; i++) {
      count += write(sources[i]);
    }
    return count;
  }

  @Override
  public long write(ByteBuffer[] sources) {
    return write(sources, 0, sources.length);
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
