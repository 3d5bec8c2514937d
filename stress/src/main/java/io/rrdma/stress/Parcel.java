package io.rrdma.stress;

import io.rrdma.reactor.Codec;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.zip.CRC32C;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * A message. On the wire it carries {@code size} bytes that follow from its id, and their checksum.
 *
 * @param index its place in its stream
 */
record Parcel(long id, int index, int size) {
  private static final int INDEX = Long.BYTES;
  private static final int CHECKSUM = INDEX + Integer.BYTES;
  private static final int BODY = CHECKSUM + Integer.BYTES;

  static final Codec<Parcel> CODEC =
      new Codec<>() {
        @Override
        public int encode(Parcel parcel, MutableDirectBuffer buffer, int offset) {
          byte[] body = bytes(parcel.id + parcel.index, parcel.size);
          buffer.putLong(offset, parcel.id);
          buffer.putInt(offset + INDEX, parcel.index);
          buffer.putInt(
              offset + CHECKSUM, checksum(body) ^ Long.hashCode(parcel.id + parcel.index));
          buffer.putBytes(offset + BODY, body);
          return BODY + body.length;
        }

        @Override
        public Parcel decode(DirectBuffer buffer, int offset, int length) {
          Parcel parcel =
              new Parcel(buffer.getLong(offset), buffer.getInt(offset + INDEX), length - BODY);
          byte[] body = new byte[parcel.size];
          buffer.getBytes(offset + BODY, body);
          int expected = checksum(body) ^ Long.hashCode(parcel.id + parcel.index);
          if (buffer.getInt(offset + CHECKSUM) != expected) {
            throw new IllegalStateException(parcel + " is damaged");
          }
          return parcel;
        }
      };

  /** Most are small, some are about a buffer, and a few are more than a window. */
  static Parcel random(RandomGenerator random) {
    int draw = random.nextInt(200);
    int size =
        draw == 0
            ? random.nextInt(140_000, 150_000)
            : draw < 10 ? random.nextInt(8000, 8400) : random.nextInt(200);
    return new Parcel(random.nextLong(), 0, size);
  }

  static byte[] bytes(long seed, int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  Parcel at(int place) {
    return new Parcel(id, place, size);
  }

  /** How many messages a stream of these has. */
  int count() {
    return size > 1000 ? 3 : 1 + size;
  }

  private static int checksum(byte[] body) {
    CRC32C crc = new CRC32C();
    crc.update(body);
    return (int) crc.getValue();
  }
}
