package io.rrdma.spark.wire;

import io.netty.buffer.ByteBuf;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;

/**
 * A block: one map task's output for the partitions from {@code start} up to {@code end}. The wire
 * can name nothing else, and so no cached data or file.
 */
public record BlockRange(int shuffleId, long mapId, int start, int end) {
  public static BlockRange parse(String name) {
    return switch (BlockId.apply(name)) {
      case ShuffleBlockId id ->
          new BlockRange(id.shuffleId(), id.mapId(), id.reduceId(), id.reduceId() + 1);
      case ShuffleBlockBatchId id ->
          new BlockRange(id.shuffleId(), id.mapId(), id.startReduceId(), id.endReduceId());
      default -> throw new IllegalArgumentException(name + " is no shuffle block");
    };
  }

  public static BlockRange read(RecordReader in) {
    BlockRange block = new BlockRange(in.nextInt(), in.nextLong(), in.nextInt(), in.nextInt());
    ShuffleWire.expect(
        block.shuffleId >= 0 && block.mapId >= 0 && block.start >= 0 && block.end > block.start,
        "a shuffle block in an ask");
    return block;
  }

  public void write(ByteBuf out) {
    out.writeIntLE(shuffleId).writeLongLE(mapId).writeIntLE(start).writeIntLE(end);
  }
}
