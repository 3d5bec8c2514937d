package io.rrdma.reactor.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** A frame is one transport message. Its first byte has the type below and flags above. */
public final class Frames {
  /** The transport stream of the frames that belong to no call. */
  public static final int CONTROL_STREAM = 0;

  public static final int REQUEST = 1;
  public static final int STREAM = 2;
  public static final int DUPLEX = 3;
  public static final int NEXT = 4;
  public static final int LAST = 5;
  public static final int COMPLETE = 6;
  public static final int ERROR = 7;
  public static final int DEMAND = 8;
  public static final int CANCEL = 9;
  public static final int SETUP = 10;
  public static final int GO_AWAY = 11;
  public static final int DONE = 12;

  public static final int TYPE_BYTES = 1;

  static final int TYPE_MASK = 0x0f;
  static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;

  private Frames() {}

  /** A frame's first byte, with a known type. Only those that open a call may have flags. */
  public static int first(DirectBuffer buffer, int offset, int length) {
    require(length, TYPE_BYTES);
    int first = buffer.getByte(offset) & 0xff;
    int type = type(first);
    if (type < REQUEST || type > DONE || (first != type && !opensCall(type))) {
      throw new Violation("a frame of unknown type " + first);
    }
    return first;
  }

  public static int type(int first) {
    return first & TYPE_MASK;
  }

  public static boolean opensCall(int type) {
    return type <= DUPLEX;
  }

  /** The name of a call's kind, for people. */
  public static String kindName(int type) {
    return type == REQUEST ? "request or send" : type == STREAM ? "stream" : "duplex";
  }

  /** Writes a frame's first byte, and returns the offset after it. */
  public static int putType(MutableDirectBuffer buffer, int offset, int type) {
    buffer.putByte(offset, (byte) type);
    return offset + TYPE_BYTES;
  }

  /** Writes a DEMAND frame, and returns the offset after it. */
  public static int putDemand(MutableDirectBuffer buffer, int offset, long count) {
    buffer.putLong(putType(buffer, offset, DEMAND), count, ORDER);
    return offset + TYPE_BYTES + Long.BYTES;
  }

  public static long demand(DirectBuffer buffer, int offset, int length) {
    require(length, TYPE_BYTES + Long.BYTES);
    long count = buffer.getLong(offset + TYPE_BYTES, ORDER);
    if (count <= 0) {
      throw new Violation("a demand of " + count);
    }
    return count;
  }

  /** What stands for a route's name: the first eight bytes of its SHA-256. */
  public static long routeId(String name) {
    try {
      MessageDigest sha = MessageDigest.getInstance("SHA-256");
      return ByteBuffer.wrap(sha.digest(name.getBytes(StandardCharsets.UTF_8)))
          .order(ORDER)
          .getLong();
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }

  static void require(int length, int needed) {
    if (length < needed) {
      throw new Violation("a frame that is cut short");
    }
  }
}
