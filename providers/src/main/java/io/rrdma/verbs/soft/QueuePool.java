package io.rrdma.verbs.soft;

import io.rrdma.verbs.ContextPool;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Dynamic context attachment: chunks of memory, lent to queue pairs by the cache line. */
final class QueuePool {
  private static final int PAGE = 4096;
  private static final int LINE = 64;

  /** A part of a chunk. */
  record Block(Chunk chunk, int firstLine, int lines) {
    long[] words() {
      return chunk.words;
    }

    int firstWord() {
      return firstLine * (LINE / Long.BYTES);
    }
  }

  static final class Chunk {
    private final long[] words;
    private final BitSet lent = new BitSet();

    private Chunk(long bytes) {
      words = new long[(int) (bytes / Long.BYTES)];
    }

    private long bytes() {
      return (long) Long.BYTES * words.length;
    }

    private @Nullable Block lend(int lines) {
      for (int first = lent.nextClearBit(0); first + lines <= bytes() / LINE; ) {
        int taken = lent.nextSetBit(first);
        if (taken < 0 || taken - first >= lines) {
          lent.set(first, first + lines);
          return new Block(this, first, lines);
        }
        first = lent.nextClearBit(taken);
      }
      return null;
    }
  }

  private final long unit;
  private final long mostUnits;
  private final long leastUnits;
  private final List<Chunk> chunks = new ArrayList<>();
  private long units;

  QueuePool(ContextPool settings) {
    unit = Math.ceilDiv(settings.unitBytes(), PAGE) * PAGE;
    mostUnits = Math.ceilDiv(settings.maxBytes(), unit);
    leastUnits = Math.ceilDiv(settings.minBytes(), unit);
  }

  long bytes() {
    return units * unit;
  }

  boolean canEverLend(long bytes) {
    return Math.ceilDiv(bytes, unit) <= mostUnits;
  }

  /** Lends memory, and grows if it must. Returns null at the maximum. */
  @Nullable Block lend(long bytes) {
    int lines = (int) Math.ceilDiv(bytes, LINE);
    for (Chunk chunk : chunks) {
      Block block = chunk.lend(lines);
      if (block != null) {
        return block;
      }
    }
    long needed = Math.ceilDiv(bytes, unit);
    // Idle chunks that are too small must not keep a large queue pair out for ever.
    for (int i = chunks.size() - 1; i >= 0 && units + needed > mostUnits; i--) {
      if (chunks.get(i).lent.isEmpty()) {
        units -= chunks.remove(i).bytes() / unit;
      }
    }
    if (units + needed > mostUnits) {
      return null;
    }
    units += needed;
    chunks.add(new Chunk(needed * unit));
    return chunks.getLast().lend(lines);
  }

  void takeBack(Block block) {
    Chunk chunk = block.chunk;
    chunk.lent.clear(block.firstLine, block.firstLine + block.lines);
    if (chunk.lent.isEmpty() && units - chunk.bytes() / unit >= leastUnits) {
      chunks.remove(chunk);
      units -= chunk.bytes() / unit;
    }
  }
}
