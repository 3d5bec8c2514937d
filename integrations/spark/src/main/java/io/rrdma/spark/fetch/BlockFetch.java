package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.wire.BlockRange;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/** One block on its way, a piece at a time. One thread at a time may use it. */
abstract sealed class BlockFetch permits MemoryFetch, DiskFetch {
  final ShuffleCommons commons;
  final String name;
  final BlockRange block;
  private final BlockFetchingListener listener;

  /** Where the next piece starts. */
  long received;

  /** The end of the last piece that could not be read. */
  private long refusedUntil;

  private long length;
  private long stamp;

  BlockFetch(ShuffleCommons commons, String name, BlockFetchingListener listener) {
    this.commons = commons;
    this.name = name;
    this.listener = listener;
    block = BlockRange.parse(name);
  }

  /** Notes what the server says of the block, and returns whether earlier pieces agree. */
  final boolean continuesWith(long newLength, long newStamp) {
    boolean same = received == 0 || (newLength == length && newStamp == stamp);
    length = newLength;
    stamp = newStamp;
    return same;
  }

  /** Has the next so many bytes come as messages, since they could not be read. */
  final void onRefused(long bytes) {
    refusedUntil = received + bytes;
  }

  final boolean needsMessage() {
    return received < refusedUntil;
  }

  /** Takes the piece over. If more is to come, this has {@code askNext} run, on any thread. */
  final void onPiece(ByteBuf piece, Runnable askNext) {
    received += piece.readableBytes();
    store(piece, received == length, askNext);
  }

  abstract void store(ByteBuf piece, boolean last, Runnable askNext);

  /** Frees what has come and tells Spark, off the loop, since Spark logs it. */
  abstract void fail(Throwable cause);

  final void deliver(ManagedBuffer whole) {
    commons.figures().add(Figure.BLOCKS_FETCHED, 1);
    try {
      listener.onBlockFetchSuccess(name, whole);
    } finally {
      whole.release(); // Spark has retained it if it still wants it.
    }
  }

  final void report(Throwable cause) {
    listener.onBlockFetchFailure(name, cause);
  }
}
