package io.rrdma.transport.frame;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.verbs.RdmaException;
import java.nio.ByteBuffer;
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

  /** The sender's large messages will be in this file from now on. The body is its number, or 0. */
  public static final int POOL = 9;

  /** A whole message, which is in that pool. The body is its offset, its length and a ticket. */
  public static final int POOLED = 10;

  /** Like {@link #POOLED}, but the bytes in the pool are {@link #MESSAGE} frames. */
  public static final int BATCH = 11;

  /** The next bytes of TLS. It is the only frame of its send, and all others are inside. */
  public static final int SEALED = 12;

  /** The first frame inside TLS. The body is the sender's {@link Hello} again. */
  public static final int HELLO = 13;

  /** The stream of a {@link #SEALED} frame whose last record or frame may go on in the next one. */
  public static final int CONTINUED = 1;

  public static final int POOL_BYTES = Integer.BYTES;
  public static final int POOLED_BYTES = 2 * Integer.BYTES + Long.BYTES;

  /** Wireshark takes a shorter send for a malformed RPC. A receiver accepts one all the same. */
  public static final int MIN_SEND_BYTES = 16;

  public static final int BEGIN_BYTES = Integer.BYTES;

  /** How many large messages one direction may have under way. */
  public static final int MAX_LARGE_MESSAGES = 64;

  private static final boolean NATIVE = ByteOrder.nativeOrder() == LITTLE_ENDIAN;

  private Frames() {}

  /** Writes a frame's header at an address that the caller has checked. */
  public static void putHeader(long frame, int type, int stream, int length) {
    long header = (long) stream << 32 | Integer.toUnsignedLong(length << 8 | type);
    UnsafeApi.putLong(frame, NATIVE ? header : Long.reverseBytes(header));
  }

  /** A whole frame of stream 0. */
  public static byte[] of(int type, byte[] body) {
    ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES + body.length).order(LITTLE_ENDIAN);
    return frame.putInt(body.length << 8 | type).putInt(0).put(body).array();
  }

  public static void putInt(long address, int value) {
    UnsafeApi.putInt(address, NATIVE ? value : Integer.reverseBytes(value));
  }

  public static void putPooled(long body, int offset, int length, long ticket) {
    putInt(body, offset);
    putInt(body + Integer.BYTES, length);
    UnsafeApi.putLong(body + 2 * Integer.BYTES, NATIVE ? ticket : Long.reverseBytes(ticket));
  }

  /** Whether frames of a type are, or are a part of, a message. A pause holds those. */
  public static boolean isMessage(int type) {
    return type < FINISH || type == POOLED || type == BATCH;
  }

  /** Writes a send's header, pads the send if it is too short, and returns its length. */
  public static int finish(long send, int length, int credits) {
    putInt(send, credits);
    if (length < MIN_SEND_BYTES) {
      putHeader(send + length, PADDING, 0, Integer.BYTES);
      putInt(send + length + HEADER_BYTES, 0);
    }
    return padded(length);
  }

  public static int padded(int length) {
    return length < MIN_SEND_BYTES ? length + HEADER_BYTES + Integer.BYTES : length;
  }

  public static int credits(UnsafeBuffer buffer, int sendOffset) {
    return buffer.getInt(sendOffset, LITTLE_ENDIAN);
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

  public static int type(long header) {
    return (int) header & 0xFF;
  }

  public static int length(long header) {
    return (int) header >>> 8;
  }

  public static int stream(long header) {
    return (int) (header >>> 32);
  }

  public static RdmaException violation(String what) {
    return new RdmaException(RdmaException.Reason.PROTOCOL_VIOLATION, what);
  }
}
