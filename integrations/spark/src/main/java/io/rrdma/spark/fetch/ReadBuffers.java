package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.transport.Region;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * The memory that one-sided reads land in, and that Spark then reads. Nobody waits for it: a piece
 * that finds no room comes as a message. Any thread may call.
 *
 * <p>An idle chunk gives up its registration but is never freed, so not even a thread that goes on
 * reading after its task has ended can crash the JVM.
 */
public final class ReadBuffers {
  /**
   * Where one read goes, and the same bytes for Spark. Releasing those frees the room.
   *
   * @param onFailed keeps the room from being used again until the device has let go of it
   */
  record Landing(Region region, int offset, ByteBuf bytes, Runnable onFailed) {}

  private static final int CHUNK_BYTES = 2 << 20;
  private static final ErrorLog ERRORS = new ErrorLog(ReadBuffers.class);

  /** It is filled from the front, and is empty again when all its pieces are released. */
  private static final class Chunk {
    final ByteBuffer memory = ByteBuffer.allocateDirect(CHUNK_BYTES);
    @Nullable Region region;
    int filled;
    int pieces;
    boolean usedSinceSweep;

    /** A read into it has failed, and may still land if its queue pair could not be ended. */
    boolean suspect;
  }

  private final ShuffleCommons commons;
  private final List<Chunk> all = new ArrayList<>();
  private final Deque<Chunk> empty = new ArrayDeque<>();
  private @Nullable Chunk filling;
  private long maxChunks;

  public ReadBuffers(ShuffleCommons commons, long budget) {
    this.commons = commons;
    maxChunks = Math.min(budget / CHUNK_BYTES, Integer.MAX_VALUE);
  }

  /** Whether there is a whole chunk to be had. */
  synchronized boolean hasRoom() {
    return !empty.isEmpty() || all.size() < maxChunks;
  }

  /** Returns room for a piece in one or more chunks, or else an empty list. */
  synchronized List<Landing> take(int length) {
    long wholeChunks = empty.size() + maxChunks - all.size();
    if (length > wholeChunks * CHUNK_BYTES + (filling == null ? 0 : CHUNK_BYTES - filling.filled)) {
      return List.of();
    }
    List<Landing> landings = new ArrayList<>();
    for (int left = length; left > 0; ) {
      if (filling == null || filling.filled == CHUNK_BYTES) {
        filling = empty.isEmpty() ? grow() : empty.pop();
      }
      if (filling == null) { // Direct memory is spent.
        landings.forEach(landing -> landing.bytes.release());
        return List.of();
      }
      int part = Math.min(left, CHUNK_BYTES - filling.filled);
      landings.add(cut(filling, part));
      left -= part;
    }
    return landings;
  }

  /** Gives up the registrations of the chunks that were not used since the last sweep. */
  public synchronized void sweep() {
    for (Chunk chunk : all) {
      if (chunk.region != null && chunk.pieces == 0 && (chunk.suspect || !chunk.usedSinceSweep)) {
        try {
          chunk.region.close();
          chunk.region = null;
          commons.figures().add(Figure.REGISTERED_BYTES, -CHUNK_BYTES);
          if (chunk.suspect) {
            chunk.suspect = false;
            empty.push(chunk);
          }
        } catch (RdmaException e) {
          chunk.suspect = true;
          empty.remove(chunk);
          ERRORS.reportBriefly("A buffer is lost, since a device has not let go of it", e);
        }
      }
      chunk.usedSinceSweep = false;
    }
  }

  private Landing cut(Chunk chunk, int length) {
    if (chunk.region == null) {
      chunk.region = commons.transport().registerUnsafe(MemorySegment.ofBuffer(chunk.memory));
      commons.figures().add(Figure.REGISTERED_BYTES, CHUNK_BYTES);
    }
    int offset = chunk.filled;
    chunk.filled += BitUtil.align(length, BitUtil.CACHE_LINE_LENGTH);
    chunk.pieces++;
    ByteBuf bytes = Unpooled.wrappedBuffer(chunk.memory.slice(offset, length));
    return new Landing(
        chunk.region,
        offset,
        new HeldPiece(bytes, commons.figures(), () -> free(chunk)),
        () -> distrust(chunk));
  }

  private @Nullable Chunk grow() {
    if (all.size() >= maxChunks) {
      return null;
    }
    try {
      all.add(new Chunk());
      return all.getLast();
    } catch (OutOfMemoryError e) {
      maxChunks = all.size();
      ERRORS.reportBriefly("The buffers for one-sided reads cannot grow", e);
      return null;
    }
  }

  private synchronized void distrust(Chunk chunk) {
    chunk.suspect = true;
  }

  @SuppressWarnings("ReferenceEquality")
  private synchronized void free(Chunk chunk) {
    chunk.usedSinceSweep = true;
    if (--chunk.pieces == 0) {
      chunk.filled = 0;
      if (!chunk.suspect) {
        empty.push(chunk);
      }
      if (filling == chunk) {
        filling = null;
      }
    }
  }
}
