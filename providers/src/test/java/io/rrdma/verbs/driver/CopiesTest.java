package io.rrdma.verbs.driver;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class CopiesTest {
  private static final int SIZE = 200;

  private final byte[] bytes = new byte[SIZE];
  private final MemorySegment from = RawMemory.allocate(SIZE);
  private final MemorySegment to = RawMemory.allocate(SIZE);
  private final List<UnsafeBuffer> sources;

  CopiesTest() {
    new SplittableRandom(1).nextBytes(bytes);
    from.copyFrom(MemorySegment.ofArray(bytes));
    byte[] shifted = ByteBuffer.allocate(SIZE + 5).put(5, bytes).array();
    sources = List.of(new UnsafeBuffer(from.asByteBuffer()), new UnsafeBuffer(shifted, 5, SIZE));
  }

  @Test
  void aCopyOfAnyShortLengthChangesItsRangeAndNoOtherByte() {
    check(to, length -> Copies.unchecked(from.address() + 3, to.address() + 13, length));
    for (UnsafeBuffer source : sources) {
      check(to, length -> Copies.unchecked(source, 3, to.address() + 13, length));
    }
    for (MemorySegment target : List.of(to, MemorySegment.ofArray(new byte[SIZE]))) {
      UnsafeBuffer buffer = new UnsafeBuffer(target.asByteBuffer());
      check(target, length -> Copies.putBytes(buffer, 13, bytes, 3, length));
    }
    assertArrayEquals(bytes, from.toArray(JAVA_BYTE));
  }

  @Test
  void anArrayHoldsItsRange() {
    for (UnsafeBuffer source : sources) {
      for (int length = 0; length <= 160; length++) {
        byte[] copy = new byte[length];
        Copies.getBytes(source, 3, copy);
        assertArrayEquals(Arrays.copyOfRange(bytes, 3, 3 + length), copy);
      }
    }
  }

  @Test
  void aCheckedCopyRefusesARangeBeyondEitherEnd() {
    UnsafeBuffer buffer = new UnsafeBuffer(to.asByteBuffer());
    for (int[] range : new int[][] {{-1, 64}, {SIZE - 63, 64}, {1, -1}, {1, Integer.MAX_VALUE}}) {
      int at = range[0];
      int length = range[1];
      Class<IndexOutOfBoundsException> refused = IndexOutOfBoundsException.class;
      assertThrows(
          refused,
          () ->
              Copies.getBytes(
                  buffer, at, new byte[length < 0 ? SIZE + 1 : Math.min(length, SIZE + 1)]));
      assertThrows(refused, () -> Copies.putBytes(buffer, at, bytes, 0, length));
      assertThrows(refused, () -> Copies.putBytes(buffer, 0, bytes, at, length));
    }
    assertArrayEquals(new byte[SIZE], to.toArray(JAVA_BYTE));
  }

  private void check(MemorySegment target, IntConsumer copy) {
    for (int length = 0; length <= 160; length++) {
      byte[] expected = new byte[SIZE];
      System.arraycopy(bytes, 3, expected, 13, length);
      target.fill((byte) 0);
      copy.accept(length);
      assertArrayEquals(expected, target.toArray(JAVA_BYTE), length + " bytes");
    }
  }
}
