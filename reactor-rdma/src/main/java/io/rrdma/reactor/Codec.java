package io.rrdma.reactor;

import io.rrdma.transport.RemoteRegion;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * Turns a message into bytes and back. It runs on a loop's thread, or on several at once, and an
 * exception from it fails only its call. Neither method may keep the buffer.
 */
public interface Codec<T> {
  /** One direction of a library that works on arrays. */
  @FunctionalInterface
  interface Conversion<A, B> {
    B apply(A from) throws Exception;
  }

  /**
   * Writes a message at {@code offset}, in a buffer that grows as it is written to.
   *
   * @return the number of bytes written
   */
  int encode(T message, MutableDirectBuffer buffer, int offset) throws Exception;

  /**
   * Reads a message, straight from the receive buffer. Reading outside the range throws, and a null
   * fails the call.
   */
  T decode(DirectBuffer buffer, int offset, int length) throws Exception;

  /** A codec over arrays, such as {@code Codec.of(Order::toByteArray, Order::parseFrom)}. */
  static <T> Codec<T> of(Conversion<T, byte[]> toBytes, Conversion<byte[], T> fromBytes) {
    return StandardCodecs.converting(
        Objects.requireNonNull(toBytes, "toBytes"), Objects.requireNonNull(fromBytes, "fromBytes"));
  }

  static Codec<byte[]> bytes() {
    return StandardCodecs.BYTES;
  }

  static Codec<String> utf8() {
    return StandardCodecs.UTF8;
  }

  /** Eight bytes, little-endian. */
  static Codec<Long> int64() {
    return StandardCodecs.INT64;
  }

  static Codec<RemoteRegion> remoteRegion() {
    return StandardCodecs.REMOTE_REGION;
  }
}
