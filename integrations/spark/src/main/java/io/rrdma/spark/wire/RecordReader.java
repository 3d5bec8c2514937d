package io.rrdma.spark.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.transport.RemoteRegion;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;

/** Reads a peer's message field by field, and never beyond its end. */
public final class RecordReader {
  private final DirectBuffer buffer;
  private final int end;
  private int at;

  public RecordReader(DirectBuffer buffer, int offset, int length) {
    this.buffer = buffer;
    at = offset;
    end = offset + length;
  }

  public boolean hasMore() {
    return at < end;
  }

  public int nextByte() {
    return Byte.toUnsignedInt(buffer.getByte(skip(1)));
  }

  public int nextInt() {
    return buffer.getInt(skip(Integer.BYTES), LITTLE_ENDIAN);
  }

  public long nextLong() {
    return buffer.getLong(skip(Long.BYTES), LITTLE_ENDIAN);
  }

  public byte[] nextBytes(int length) {
    int from = skip(length);
    byte[] bytes = new byte[length];
    buffer.getBytes(from, bytes);
    return bytes;
  }

  public RemoteRegion nextRegion() {
    try {
      return RemoteRegion.decode(buffer, skip(RemoteRegion.BYTES));
    } catch (IllegalArgumentException _) {
      throw ShuffleWire.violation("a remote region in a grant");
    }
  }

  /** Fills what remains of the target. */
  public void copyTo(ByteBuffer target) {
    buffer.getBytes(skip(target.remaining()), target, target.remaining());
  }

  /** Passes so many bytes, and returns where they start. */
  public int skip(int length) {
    ShuffleWire.expect(length >= 0 && length <= end - at, "whole records");
    at += length;
    return at - length;
  }
}
