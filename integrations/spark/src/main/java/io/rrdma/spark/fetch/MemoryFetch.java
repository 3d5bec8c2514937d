package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.wire.ShuffleCommons;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/** A block that Spark gets in the very buffers that its pieces came into. */
final class MemoryFetch extends BlockFetch {
  private final List<ByteBuf> pieces = new ArrayList<>(1);

  MemoryFetch(ShuffleCommons commons, String name, BlockFetchingListener listener) {
    super(commons, name, listener);
  }

  @Override
  void store(ByteBuf piece, boolean last, Runnable askNext) {
    pieces.add(piece);
    if (received > Integer.MAX_VALUE) {
      fail(
          new IllegalStateException(
              name + " has over 2 GiB: lower spark.network.maxRemoteBlockSizeFetchToMem"));
    } else if (last) {
      deliver(new NettyManagedBuffer(Unpooled.wrappedBuffer(pieces.toArray(ByteBuf[]::new))));
    } else {
      askNext.run();
    }
  }

  @Override
  void fail(Throwable cause) {
    pieces.forEach(ByteBuf::release);
    pieces.clear();
    commons.workers().execute(() -> report(cause));
  }
}
