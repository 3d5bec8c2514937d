package io.rrdma.stress;

import java.util.SplittableRandom;
import java.util.zip.CRC32C;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A message of the embedded API: a range of bytes that both ends have. The range follows from the
 * message's stream and its place there, so one that is lost, late or another's does not match.
 */
record Crate(int offset, int length) {
  private static final int LONGEST = 2 << 20;
  private static final int OFFSETS = 1 << 16;
  private static final int RUN = 64;

  static final DirectBuffer STOCK = new UnsafeBuffer(Parcel.bytes(1, LONGEST + OFFSETS));

  /** Runs of short ones, which are batched, take turns with runs of every size. */
  static Crate of(int stream, int index) {
    SplittableRandom random = new SplittableRandom((long) stream << Integer.SIZE | index);
    int draw = index / RUN % 2 == 1 ? 10 : random.nextInt(20);
    int bound = draw == 0 ? LONGEST : draw < 5 ? 200_000 : draw < 9 ? 20_000 : 4000;
    return new Crate(random.nextInt(OFFSETS), random.nextInt(bound));
  }

  boolean matches(DirectBuffer buffer, int at, int found) {
    return found == length && checksum(buffer, at) == checksum(STOCK, offset);
  }

  private long checksum(DirectBuffer buffer, int at) {
    CRC32C crc = new CRC32C();
    byte[] chunk = new byte[Math.min(length, 8192)];
    for (int done = 0; done < length; done += chunk.length) {
      int count = Math.min(chunk.length, length - done);
      buffer.getBytes(at + done, chunk, 0, count);
      crc.update(chunk, 0, count);
    }
    return crc.getValue();
  }
}
