package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.Frames.ORDER;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * The first frame in each direction.
 *
 * <pre>
 * type (1) | "CALL" (4) | version (2) | most open calls (4) | credentials in UTF-8
 * </pre>
 *
 * @param maxOpenCalls how many calls the frame's sender serves at once on this connection
 */
public record Setup(int maxOpenCalls, String credentials) {
  public static final int MAX_CREDENTIALS_BYTES = 16 << 10;

  private static final int MAGIC = 0x4c4c4143;
  private static final char VERSION = 1;

  private static final int MAGIC_OFFSET = Frames.TYPE_BYTES;
  private static final int VERSION_OFFSET = MAGIC_OFFSET + Integer.BYTES;
  private static final int LIMIT_OFFSET = VERSION_OFFSET + Character.BYTES;
  private static final int CREDENTIALS_OFFSET = LIMIT_OFFSET + Integer.BYTES;

  /** Writes the frame, and returns the offset after it. */
  public int put(MutableDirectBuffer buffer, int offset) {
    Frames.putType(buffer, offset, Frames.SETUP);
    buffer.putInt(offset + MAGIC_OFFSET, MAGIC, ORDER);
    buffer.putChar(offset + VERSION_OFFSET, VERSION, ORDER);
    buffer.putInt(offset + LIMIT_OFFSET, maxOpenCalls, ORDER);
    int at = offset + CREDENTIALS_OFFSET;
    return at + buffer.putStringWithoutLengthUtf8(at, credentials);
  }

  public static Setup read(DirectBuffer buffer, int offset, int length) {
    Frames.require(length, LIMIT_OFFSET);
    if (buffer.getInt(offset + MAGIC_OFFSET, ORDER) != MAGIC) {
      throw new Violation("a first message of another protocol");
    }
    int version = buffer.getChar(offset + VERSION_OFFSET, ORDER);
    if (version != VERSION) {
      throw new Violation("version " + version + " where " + (int) VERSION + " is spoken");
    }
    Frames.require(length, CREDENTIALS_OFFSET);
    int limit = buffer.getInt(offset + LIMIT_OFFSET, ORDER);
    int credentialsLength = length - CREDENTIALS_OFFSET;
    if (limit < 1 || credentialsLength > MAX_CREDENTIALS_BYTES) {
      throw new Violation("a set-up with values out of range");
    }
    return new Setup(
        limit, buffer.getStringWithoutLengthUtf8(offset + CREDENTIALS_OFFSET, credentialsLength));
  }

  /** Leaves the credentials out. */
  @Override
  public String toString() {
    return "Setup[maxOpenCalls=" + maxOpenCalls + "]";
  }
}
