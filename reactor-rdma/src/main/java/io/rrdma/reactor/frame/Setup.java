package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.CallFrames.ORDER;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * The first frame in each direction.
 *
 * <pre>
 * type (1) | "CALL" (4) | version (2) | most open calls (4) | credentials in UTF-8, or an offer
 * </pre>
 *
 * <p>The version is always 1, since peers refuse any other. A client fills the rest with its
 * credentials. A server has none, and puts there the terms that it offers, unless they are the
 * base.
 *
 * @param maxOpenCalls how many calls the frame's sender serves at once on this connection
 */
public record Setup(int maxOpenCalls, String credentials, CallTerms offer)
    implements CallFrames.Writable {
  public static final int MAX_CREDENTIALS_BYTES = 16 << 10;

  private static final int MAGIC = 0x4c4c4143;
  private static final char VERSION = 1;

  private static final int MAGIC_OFFSET = CallFrames.TYPE_BYTES;
  private static final int VERSION_OFFSET = MAGIC_OFFSET + Integer.BYTES;
  private static final int LIMIT_OFFSET = VERSION_OFFSET + Character.BYTES;
  private static final int REST_OFFSET = LIMIT_OFFSET + Integer.BYTES;

  @Override
  public int put(MutableDirectBuffer buffer, int offset) {
    CallFrames.putType(buffer, offset, CallFrames.SETUP);
    buffer.putInt(offset + MAGIC_OFFSET, MAGIC, ORDER);
    buffer.putChar(offset + VERSION_OFFSET, VERSION, ORDER);
    buffer.putInt(offset + LIMIT_OFFSET, maxOpenCalls, ORDER);
    int at = offset + REST_OFFSET;
    return offer.equals(CallTerms.BASE)
        ? at + buffer.putStringWithoutLengthUtf8(at, credentials)
        : offer.put(buffer, at);
  }

  public static Setup read(boolean fromServer, DirectBuffer buffer, int offset, int length) {
    CallFrames.require(length, LIMIT_OFFSET);
    if (buffer.getInt(offset + MAGIC_OFFSET, ORDER) != MAGIC) {
      throw new CallViolation("a first message of another protocol");
    }
    int version = buffer.getChar(offset + VERSION_OFFSET, ORDER);
    if (version != VERSION) {
      throw new CallViolation("version " + version + " where " + (int) VERSION + " is spoken");
    }
    CallFrames.require(length, REST_OFFSET);
    int limit = buffer.getInt(offset + LIMIT_OFFSET, ORDER);
    int rest = length - REST_OFFSET;
    if (limit < 1 || rest > MAX_CREDENTIALS_BYTES) {
      throw new CallViolation("a set-up with values out of range");
    }
    int at = offset + REST_OFFSET;
    return fromServer && rest > 0
        ? new Setup(limit, "", CallTerms.read(buffer, at, rest))
        : new Setup(limit, buffer.getStringWithoutLengthUtf8(at, rest), CallTerms.BASE);
  }

  /** Leaves the credentials out. */
  @Override
  public String toString() {
    return "Setup[maxOpenCalls=" + maxOpenCalls + ", offer=" + offer + "]";
  }
}
