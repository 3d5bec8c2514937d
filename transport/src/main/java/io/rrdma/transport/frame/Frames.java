package io.rrdma.transport.frame;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteOrder;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The layout of a send: a header, then frames with no gaps. Numbers are little-endian.
 *
 * <pre>
 *   send    0        4
 *           | credits | frame | frame | ...
 *
 *   frame   0      1        4        8
 *           | type | length | stream | length bytes of body
 * </pre>
 */
public final class Frames {
  public static final int SEND_HEADER_BYTES = Integer.BYTES;
  public static final int HEADER_BYTES = Long.BYTES;

  /** A whole message. */
  public static final int MESSAGE = 1;

  /** The start of a large message. The body is its total length. */
  public static final int BEGIN = 2;

  /** The next bytes of the stream's large message. */
  public static final int FRAGMENT = 3;

  /** The rest of the stream's large message will not come. */
  public static final int DISCARD = 4;

  /** The sender has sent all its messages, and its operations have completed. */
  public static final int FINISH = 5;

  /** The sender has received everything up to the peer's {@link #FINISH}. */
  public static final int FINISHED = 6;

  /** The sender gives the connection up. The body is a {@link Fault}. */
  public static final int FAULT = 7;

  /** Says nothing, and brings a send up to {@link #MIN_SEND_BYTES}. */
  public static final int PADDING = 8;

  /** Wireshark takes a shorter send for a malformed RPC. A receiver accepts one all the same. */
  public static final int MIN_SEND_BYTES = 16;

  public static final int BEGIN_BYTES = Integer.BYTES;

  /** How many large messages one direction may have under way. */
  public static final int MAX_LARGE_MESSAGES = 64;

  private static final boolean NATIVE = ByteOrder.nativeOrder() == LITTLE_ENDIAN;

  private Frames() {}

  public static void putCredits(UnsafeBuffer buffer, int sendOffset, int credits) {
    buffer.putInt(sendOffset, credits, LITTLE_ENDIAN);
  }

  /** Reads at an offset that the caller has checked. */
  public static int credits(UnsafeBuffer buffer, int sendOffset) {
    return getInt(buffer, sendOffset);
  }

  public static void putHeader(UnsafeBuffer buffer, int offset, int type, int stream, int length) {
    buffer.putLong(offset, pack(type, stream, length), LITTLE_ENDIAN);
  }

  /** Writes at an address that the caller has checked. */
  public static void putCredits(long send, int credits) {
    UnsafeApi.putInt(send, NATIVE ? credits : Integer.reverseBytes(credits));
  }

  /** Writes at an address that the caller has checked. */
  public static void putHeader(long frame, int type, int stream, int length) {
    long header = pack(type, stream, length);
    UnsafeApi.putLong(frame, NATIVE ? header : Long.reverseBytes(header));
  }

  /** Pads a send that is too short, and returns its length. */
  public static int pad(UnsafeBuffer buffer, int sendOffset, int length) {
    if (length >= MIN_SEND_BYTES) {
      return length;
    }
    putHeader(buffer, sendOffset + length, PADDING, 0, Integer.BYTES);
    buffer.putInt(sendOffset + length + HEADER_BYTES, 0);
    return length + HEADER_BYTES + Integer.BYTES;
  }

  /** Whether a send holds more than credits and padding. */
  public static boolean hasContent(UnsafeBuffer buffer, int sendOffset, int length) {
    return length > MIN_SEND_BYTES
        || (length > SEND_HEADER_BYTES
            && buffer.getByte(sendOffset + SEND_HEADER_BYTES) != PADDING);
  }

  /** Reads at an offset that the caller has checked. */
  public static long header(UnsafeBuffer buffer, int offset) {
    long header = UnsafeApi.getLong(buffer.byteArray(), buffer.addressOffset() + offset);
    return NATIVE ? header : Long.reverseBytes(header);
  }

  /** Reads half a header, at an offset that the caller has checked. */
  public static boolean isMessage(UnsafeBuffer buffer, int offset, int length) {
    return getInt(buffer, offset) == (length << 8 | MESSAGE);
  }

  /** Reads the other half. */
  public static int stream(UnsafeBuffer buffer, int offset) {
    return getInt(buffer, offset + Integer.BYTES);
  }

  public static int type(long header) {
    return (int) header & 0xFF;
  }

  public static int length(long header) {
    return (int) header >>> 8;
  }

  public static int stream(long header) {
    return (int) (header >>> 32);
  }

  private static int getInt(UnsafeBuffer buffer, int offset) {
    int value = UnsafeApi.getInt(buffer.byteArray(), buffer.addressOffset() + offset);
    return NATIVE ? value : Integer.reverseBytes(value);
  }

  private static long pack(int type, int stream, int length) {
    return (long) stream << 32 | Integer.toUnsignedLong(length << 8 | type);
  }
}
