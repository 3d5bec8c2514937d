package io.rrdma.reactor;

import io.rrdma.transport.RemoteRegion;
import java.nio.ByteOrder;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The codecs that come with the library. */
final class Codecs {
  /** A codec that is known to stay within its range. */
  abstract static class Bounded<T> implements Codec<T> {}

  static final Codec<byte[]> BYTES =
      new Bounded<>() {
        @Override
        public int encode(byte[] message, MutableDirectBuffer buffer, int offset) {
          buffer.putBytes(offset, message);
          return message.length;
        }

        @Override
        public byte[] decode(DirectBuffer buffer, int offset, int length) {
          byte[] message = new byte[length];
          buffer.getBytes(offset, message);
          return message;
        }
      };

  static final Codec<String> UTF8 =
      new Bounded<>() {
        @Override
        public int encode(String message, MutableDirectBuffer buffer, int offset) {
          return buffer.putStringWithoutLengthUtf8(offset, message);
        }

        @Override
        public String decode(DirectBuffer buffer, int offset, int length) {
          return buffer.getStringWithoutLengthUtf8(offset, length);
        }
      };

  static final Codec<Long> INT64 =
      new Bounded<>() {
        @Override
        public int encode(Long message, MutableDirectBuffer buffer, int offset) {
          buffer.putLong(offset, message, ByteOrder.LITTLE_ENDIAN);
          return Long.BYTES;
        }

        @Override
        public Long decode(DirectBuffer buffer, int offset, int length) {
          expect(Long.BYTES, length);
          return buffer.getLong(offset, ByteOrder.LITTLE_ENDIAN);
        }
      };

  static final Codec<RemoteRegion> REMOTE_REGION =
      new Bounded<>() {
        @Override
        public int encode(RemoteRegion message, MutableDirectBuffer buffer, int offset) {
          message.encode(buffer, offset);
          return RemoteRegion.BYTES;
        }

        @Override
        public RemoteRegion decode(DirectBuffer buffer, int offset, int length) {
          expect(RemoteRegion.BYTES, length);
          return RemoteRegion.decode(buffer, offset);
        }
      };

  /** The reply of a route that has none. */
  static final Codec<Void> NONE =
      new Bounded<>() {
        @Override
        public int encode(Void message, MutableDirectBuffer buffer, int offset) {
          throw new IllegalArgumentException("this route has no reply");
        }

        @Override
        public Void decode(DirectBuffer buffer, int offset, int length) {
          throw new IllegalArgumentException("this route has no reply");
        }
      };

  static final class Converting<T> extends Bounded<T> {
    private final Conversion<T, byte[]> toBytes;
    private final Conversion<byte[], T> fromBytes;

    Converting(Conversion<T, byte[]> toBytes, Conversion<byte[], T> fromBytes) {
      this.toBytes = toBytes;
      this.fromBytes = fromBytes;
    }

    @Override
    public int encode(T message, MutableDirectBuffer buffer, int offset) throws Exception {
      return BYTES.encode(toBytes.apply(message), buffer, offset);
    }

    @Override
    public T decode(DirectBuffer buffer, int offset, int length) throws Exception {
      return fromBytes.apply(BYTES.decode(buffer, offset, length));
    }
  }

  private Codecs() {}

  private static void expect(int expected, int length) {
    if (length != expected) {
      throw new IllegalArgumentException("expected " + expected + " bytes, but got " + length);
    }
  }
}
