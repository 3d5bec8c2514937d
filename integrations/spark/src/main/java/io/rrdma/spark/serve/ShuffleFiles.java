package io.rrdma.spark.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.wire.BlockRange;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.spark.wire.ShuffleWire;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;

/** Answers asks from this executor's shuffle files. It blocks, so only workers call it. */
public final class ShuffleFiles {
  /** Says where a block is. */
  public interface Index {
    FileSegmentManagedBuffer find(BlockRange block) throws IOException;
  }

  private static final int MAX_ERROR_CHARS = 1000;

  private final ShuffleCommons commons;
  private final Index index;
  private final long readThreshold;
  private final MappedFiles mappings;

  public ShuffleFiles(ShuffleCommons commons, Index index, long readThreshold, long budget) {
    this.commons = commons;
    this.index = index;
    this.readThreshold = readThreshold;
    mappings = new MappedFiles(commons, budget);
  }

  /** Unmaps a shuffle's files, each as soon as no peer reads it. */
  public void drop(int shuffleId) {
    mappings.drop(shuffleId);
  }

  /** Unmaps the files that no peer has read since the last sweep. */
  public void sweep() {
    mappings.sweep();
  }

  void answer(PieceAsk ask, AnswerBatch batch) {
    ByteBuf out = batch.message;
    int before = out.writerIndex();
    try {
      addPiece(ask, batch);
    } catch (Exception | InternalError e) { // The latter is a failed read of a mapping.
      String text = e.toString();
      byte[] cause = text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS)).getBytes(UTF_8);
      out.writerIndex(before).writeByte(ShuffleWire.FAILED).writeByte(ask.slot());
      out.writeIntLE(cause.length).writeBytes(cause);
    }
    if (out.writerIndex() > before) {
      batch.slots.set(ask.slot());
    }
  }

  private void addPiece(PieceAsk ask, AnswerBatch batch) throws IOException {
    FileSegmentManagedBuffer block = index.find(ask.block());
    Path path = block.getFile().toPath();
    long blockLength = block.getLength();
    if (block.getOffset() < 0 || ask.offset() > blockLength) {
      throw new EOFException(
          "The block has " + blockLength + " bytes, and none at " + ask.offset());
    }
    long position = block.getOffset() + ask.offset();
    long left = blockLength - ask.offset();
    boolean toRead = ask.mayRead() && left >= readThreshold && commons.pause().isOver();
    int copied = (int) Math.min(left, AnswerBatch.MAX_PIECE_BYTES);
    if (!toRead && copied == blockLength) { // No other piece has to match this one.
      copy(path, position, copied, ask.answer(batch.message, ShuffleWire.BYTES, left, 0, copied));
      return;
    }
    FileVersion file = FileVersion.of(path);
    if (blockLength > file.size() - block.getOffset()) {
      throw new EOFException(path + " ends before the block does");
    }
    long stamp = file.stamp(block.getOffset());
    if (toRead) {
      int length = (int) Math.min(left, ShuffleWire.MAX_GRANT_BYTES);
      MappedFiles.Lease lease = mappings.lease(ask.block().shuffleId(), file, position, length);
      if (lease != null) {
        load(lease, file);
        batch.add(new AnswerBatch.Grantable(ask, blockLength, stamp, lease));
        return;
      }
      commons.figures().add(Figure.GRANTS_REFUSED, 1);
    }
    ask.answer(batch.message, ShuffleWire.BYTES, blockLength, stamp, copied);
    copy(path, position, copied, batch.message);
    file.requireCurrent();
  }

  /** Waits for the disk here, so that no loop of either end does. */
  private static void load(MappedFiles.Lease lease, FileVersion file) throws IOException {
    try {
      MemorySegment piece = lease.region.memory().asSlice(lease.offset, lease.length);
      if (!piece.isLoaded()) {
        piece.load();
      }
      file.requireCurrent();
    } catch (IOException | RuntimeException | Error e) {
      lease.release();
      throw e;
    }
  }

  private void copy(Path path, long position, int length, ByteBuf out) throws IOException {
    commons.figures().add(Figure.OPEN_FILES, 1);
    try (FileChannel channel = FileChannel.open(path)) {
      for (int done = 0; done < length; ) {
        int count = out.writeBytes(channel, position + done, length - done);
        if (count < 0) {
          throw new EOFException(path + " ends before the block does");
        }
        done += count;
      }
    } finally {
      commons.figures().add(Figure.OPEN_FILES, -1);
    }
  }
}
