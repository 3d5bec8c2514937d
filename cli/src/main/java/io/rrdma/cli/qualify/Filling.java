package io.rrdma.cli.qualify;

import io.rrdma.transport.Region;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.agrona.DirectBuffer;

/** Test data that both ends can make from a seed, and in which no misplaced part looks right. */
final class Filling {
  private Filling() {}

  static byte[] of(int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  static void put(Region region, long seed) {
    region.memory().copyFrom(MemorySegment.ofArray(of((int) region.memory().byteSize(), seed)));
  }

  /** The offset of the first byte that is not the seed's, or -1. */
  static long mismatch(Region region, long seed) {
    MemorySegment memory = region.memory();
    return memory.mismatch(MemorySegment.ofArray(of((int) memory.byteSize(), seed)));
  }

  static byte[] copy(DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    return bytes;
  }
}
