package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.Frames.ORDER;

import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * The header of a frame that opens a call. One instance reads every header of a connection.
 *
 * <pre>
 * type and flags (1) | route id (8) | demand (8), unless a request | timeout in ns (8), if flagged
 *   | length of the metadata (2) and the metadata, if flagged | the message, unless a duplex call
 * </pre>
 */
public final class Opening {
  private static final int HAS_TIMEOUT = 0x10;
  private static final int HAS_METADATA = 0x20;
  private static final int KNOWN_BITS = Frames.TYPE_MASK | HAS_TIMEOUT | HAS_METADATA;

  private long routeId;
  private long demand;
  private long timeoutNs;
  private int metadataLength;
  private int messageOffset;

  public Opening() {}

  /**
   * Writes a header, and returns the offset after it.
   *
   * @param timeoutNs 0 for none
   */
  public static int put(
      MutableDirectBuffer buffer,
      int offset,
      int type,
      long routeId,
      long demand,
      long timeoutNs,
      byte[] metadata) {
    int flags = (timeoutNs == 0 ? 0 : HAS_TIMEOUT) | (metadata.length == 0 ? 0 : HAS_METADATA);
    int at = putLong(buffer, Frames.putType(buffer, offset, type | flags), routeId);
    if (type != Frames.REQUEST) {
      at = putLong(buffer, at, demand);
    }
    if (timeoutNs != 0) {
      at = putLong(buffer, at, timeoutNs);
    }
    if (metadata.length != 0) {
      buffer.putChar(at, (char) metadata.length, ORDER);
      buffer.putBytes(at + Character.BYTES, metadata);
      at += Character.BYTES + metadata.length;
    }
    return at;
  }

  public void read(int first, DirectBuffer buffer, int offset, int length) {
    if ((first & ~KNOWN_BITS) != 0) {
      throw new Violation("a call with unknown flags");
    }
    int end = offset + length;
    messageOffset = offset + Frames.TYPE_BYTES;
    routeId = takeLong(buffer, end);
    demand = (first & Frames.TYPE_MASK) == Frames.REQUEST ? 1 : takeLong(buffer, end);
    timeoutNs = (first & HAS_TIMEOUT) == 0 ? 0 : takeLong(buffer, end);
    if (demand < 0 || timeoutNs < 0) {
      throw new Violation("a call with a negative demand or timeout");
    }
    metadataLength = 0;
    if ((first & HAS_METADATA) != 0) {
      Frames.require(end - messageOffset, Character.BYTES);
      metadataLength = buffer.getChar(messageOffset, ORDER);
      Frames.require(end - messageOffset, Character.BYTES + metadataLength);
      messageOffset += Character.BYTES + metadataLength;
    }
  }

  public long routeId() {
    return routeId;
  }

  public long demand() {
    return demand;
  }

  public long timeoutNs() {
    return timeoutNs;
  }

  public boolean hasMetadata() {
    return metadataLength != 0;
  }

  public Map<String, String> metadata(DirectBuffer buffer) {
    return new Metadata(buffer, messageOffset - metadataLength, metadataLength);
  }

  public int messageOffset() {
    return messageOffset;
  }

  private long takeLong(DirectBuffer buffer, int end) {
    Frames.require(end - messageOffset, Long.BYTES);
    messageOffset += Long.BYTES;
    return buffer.getLong(messageOffset - Long.BYTES, ORDER);
  }

  private static int putLong(MutableDirectBuffer buffer, int offset, long value) {
    buffer.putLong(offset, value, ORDER);
    return offset + Long.BYTES;
  }
}
