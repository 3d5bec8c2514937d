package io.rrdma.reactor.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** A frame is one transport message. Its first byte has the type below and flags above. */
public final class CallFrames {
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
  public static final int TERMS = 13;
  public static final int METADATA = 14;
  public static final int PING = 15;

  /** A kind of call with no frame of its own: it is a duplex call with at most one reply. */
  public static final int UPLOAD = 0x100 | DUPLEX;

  public static final int TYPE_BYTES = 1;

  static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;

  private static final int TYPE_MASK = 0x0f;
  private static final int HAS_TIMEOUT = 0x10;
  private static final int HAS_METADATA = 0x20;

  /** Longer timeouts count as this, so that no deadline overflows. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  /** A frame that can write itself. */
  public interface Writable {
    /** Returns the offset after the frame. */
    int put(MutableDirectBuffer buffer, int offset);
  }

  /**
   * The header of a frame that opens a call. One instance reads every header of a connection.
   *
   * <pre>
   * type and flags (1) | route id (8) | demand (8), unless a request | timeout in ns (8), if flagged
   *   | length of the metadata (2) and the metadata, if flagged | the message, unless a duplex call
   * </pre>
   */
  public static final class Header {
    private long routeId;
    private long demand;
    private long timeoutNs;
    private int metadataLength;
    private int messageOffset;

    /** Writes a header, and returns the offset after it. A timeout of 0 is none. */
    public static int put(
        MutableDirectBuffer buffer,
        int offset,
        int type,
        long routeId,
        long demand,
        long timeoutNs,
        byte[] metadata) {
      int flags = (timeoutNs == 0 ? 0 : HAS_TIMEOUT) | (metadata.length == 0 ? 0 : HAS_METADATA);
      int at = putLong(buffer, putType(buffer, offset, type | flags), routeId);
      if (type != REQUEST) {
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
      if ((first & ~(TYPE_MASK | HAS_TIMEOUT | HAS_METADATA)) != 0) {
        throw new CallViolation("a call with unknown flags");
      }
      int end = offset + length;
      messageOffset = offset + TYPE_BYTES;
      routeId = takeLong(buffer, end);
      demand = type(first) == REQUEST ? 1 : takeLong(buffer, end);
      timeoutNs = (first & HAS_TIMEOUT) == 0 ? 0 : takeLong(buffer, end);
      if (demand < 0 || timeoutNs < 0) {
        throw new CallViolation("a call with a negative demand or timeout");
      }
      metadataLength = 0;
      if ((first & HAS_METADATA) != 0) {
        require(end - messageOffset, Character.BYTES);
        metadataLength = buffer.getChar(messageOffset, ORDER);
        require(end - messageOffset, Character.BYTES + metadataLength);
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
      return timeoutNs == 0 ? 0 : Math.min(timeoutNs, LONGEST.toNanos());
    }

    public Map<String, String> metadata(DirectBuffer buffer) {
      return metadataLength == 0
          ? Map.of()
          : new Metadata(buffer, messageOffset - metadataLength, metadataLength);
    }

    public int messageOffset() {
      return messageOffset;
    }

    private long takeLong(DirectBuffer buffer, int end) {
      require(end - messageOffset, Long.BYTES);
      messageOffset += Long.BYTES;
      return buffer.getLong(messageOffset - Long.BYTES, ORDER);
    }
  }

  private CallFrames() {}

  /** A frame's first byte, with a known type. Only those that open a call may have flags. */
  public static int first(DirectBuffer buffer, int offset, int length) {
    require(length, TYPE_BYTES);
    int first = buffer.getByte(offset) & 0xff;
    int type = type(first);
    if (type < REQUEST || (first != type && !opensCall(type))) {
      throw new CallViolation("a frame of unknown type " + first);
    }
    return first;
  }

  /** The type in a frame's first byte, or that of the frame which opens a kind of call. */
  public static int type(int first) {
    return first & TYPE_MASK;
  }

  public static boolean opensCall(int type) {
    return type <= DUPLEX;
  }

  /** Whether a kind of call has at most one reply. */
  public static boolean hasOneReply(int kind) {
    return kind == REQUEST || kind == UPLOAD;
  }

  /** The name of a call's kind, for people. */
  public static String kindName(int kind) {
    return kind == REQUEST ? "request or send" : kind == STREAM ? "stream" : "duplex or upload";
  }

  /** Writes a frame's first byte, and returns the offset after it. */
  public static int putType(MutableDirectBuffer buffer, int offset, int type) {
    buffer.putByte(offset, (byte) type);
    return offset + TYPE_BYTES;
  }

  /** Writes a DEMAND frame, and returns the offset after it. */
  public static int putDemand(MutableDirectBuffer buffer, int offset, long count) {
    return putLong(buffer, putType(buffer, offset, DEMAND), count);
  }

  public static long demand(DirectBuffer buffer, int offset, int length) {
    require(length, TYPE_BYTES + Long.BYTES);
    long count = buffer.getLong(offset + TYPE_BYTES, ORDER);
    if (count <= 0) {
      throw new CallViolation("a demand of " + count);
    }
    return count;
  }

  /** A timeout as calls keep it: never 0, which stands for none, and -1 if it has run out. */
  public static long timeoutNs(Duration timeout) {
    Duration bounded = timeout.compareTo(LONGEST) > 0 ? LONGEST : timeout;
    return bounded.isPositive() ? bounded.toNanos() : -1;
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

  static int putLong(MutableDirectBuffer buffer, int offset, long value) {
    buffer.putLong(offset, value, ORDER);
    return offset + Long.BYTES;
  }

  static void require(int length, int needed) {
    if (length < needed) {
      throw new CallViolation("a frame that is cut short");
    }
  }
}
