package io.rrdma.reactor;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.transport.RemoteRegion;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.UnsafeApi;

/** The codecs that come with the library. */
final class StandardCodecs {
  /** A codec that is known to stay within its range. */
  private record Bounded<T>(MessageFormat.Writer<T> writer, MessageFormat.Reader<T> reader)
      implements Codec<T> {
    @Override
    public int encode(T message, MutableDirectBuffer buffer, int offset) throws Exception {
      return writer.write(message, buffer, offset);
    }

    @Override
    public T decode(DirectBuffer buffer, int offset, int length) throws Exception {
      return reader.read(buffer, offset, length);
    }
  }

  private static final int LONG_BYTES = 1024;

  static final Codec<byte[]> BYTES = new Bounded<>(StandardCodecs::put, StandardCodecs::get);

  static final Codec<String> UTF8 =
      new Bounded<>(
          (message, buffer, offset) -> buffer.putStringWithoutLengthUtf8(offset, message),
          DirectBuffer::getStringWithoutLengthUtf8);

  static final Codec<Long> INT64 =
      new Bounded<>(
          (message, buffer, offset) -> {
            buffer.putLong(offset, message, LITTLE_ENDIAN);
            return Long.BYTES;
          },
          (buffer, offset, length) -> {
            expect(Long.BYTES, length);
            return buffer.getLong(offset, LITTLE_ENDIAN);
          });

  static final Codec<RemoteRegion> REMOTE_REGION =
      new Bounded<>(
          (message, buffer, offset) -> {
            message.encode(buffer, offset);
            return RemoteRegion.BYTES;
          },
          (buffer, offset, length) -> {
            expect(RemoteRegion.BYTES, length);
            return RemoteRegion.decode(buffer, offset);
          });

  /** The reply of a route that has none. */
  static final Codec<Void> NONE = new Bounded<>((_, _, _) -> noReply(), (_, _, _) -> noReply());

  private StandardCodecs() {}

  static <T> Codec<T> converting(
      Codec.Conversion<T, byte[]> toBytes, Codec.Conversion<byte[], T> fromBytes) {
    return new Bounded<>(
        (message, buffer, offset) -> put(toBytes.apply(message), buffer, offset),
        (buffer, offset, length) -> fromBytes.apply(get(buffer, offset, length)));
  }

  static <T> MessageFormat<T> formatOf(Codec<T> codec) {
    return codec instanceof Bounded<T> own
        ? new MessageFormat<>(own.writer, own.reader, true, BYTES.equals(codec))
        : new MessageFormat<>(codec::encode, codec::decode, false, false);
  }

  private static int put(byte[] message, MutableDirectBuffer buffer, int offset) {
    if (buffer instanceof ExpandableArrayBuffer frame) {
      frame.checkLimit(
          offset + message.length); // Its putBytes spends more on checks than on a short copy.
      System.arraycopy(message, 0, frame.byteArray(), offset, message.length);
    } else {
      buffer.putBytes(offset, message);
    }
    return message.length;
  }

  private static byte[] get(DirectBuffer buffer, int offset, int length) {
    // Zeroing a long array first would take as long as filling it.
    byte[] message =
        length < LONG_BYTES
            ? new byte[length]
            : (byte[]) UnsafeApi.allocateUninitializedArray(byte.class, length);
    buffer.getBytes(offset, message);
    return message;
  }

  private static void expect(int expected, int length) {
    if (length != expected) {
      throw new IllegalArgumentException("expected " + expected + " bytes, but got " + length);
    }
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private static <T> T noReply() {
    throw new IllegalArgumentException("this route has no reply");
  }
}
