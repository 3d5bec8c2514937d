package io.rrdma.reactor.frame;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * What an end can speak, or what two ends have agreed on. A server offers its terms in SETUP, and a
 * client that shares more than the base answers with a TERMS frame.
 *
 * <pre>
 * version (2) | features (8)
 * </pre>
 *
 * @param version the highest. An end also speaks every earlier one
 * @param features one bit for each
 */
public record CallTerms(int version, long features) {
  /** What every peer speaks. */
  public static final CallTerms BASE = new CallTerms(1, 0);

  /** The feature of METADATA frames. */
  public static final long REPLY_METADATA = 1;

  /** The feature of PING frames. */
  public static final long PINGS = 256;

  /** What this release speaks. */
  public static final CallTerms SUPPORTED = new CallTerms(1, REPLY_METADATA | PINGS);

  public boolean has(long feature) {
    return (features & feature) != 0;
  }

  /** What both can speak. */
  public CallTerms sharedWith(CallTerms other) {
    return new CallTerms(Math.min(version, other.version), features & other.features);
  }

  /** Writes a TERMS frame, and returns the offset after it. */
  public int putAnswer(MutableDirectBuffer buffer, int offset) {
    return put(buffer, CallFrames.putType(buffer, offset, CallFrames.TERMS));
  }

  /** Reads the TERMS frame that answers this offer. */
  public CallTerms readAnswer(DirectBuffer buffer, int offset, int length) {
    CallTerms answer = read(buffer, offset + CallFrames.TYPE_BYTES, length - CallFrames.TYPE_BYTES);
    if (answer.equals(BASE) || !answer.equals(sharedWith(answer))) {
      throw new CallViolation("terms that were not offered");
    }
    return answer;
  }

  int put(MutableDirectBuffer buffer, int offset) {
    buffer.putChar(offset, (char) version, CallFrames.ORDER);
    return CallFrames.putLong(buffer, offset + Character.BYTES, features);
  }

  /** Ignores any further bytes, which leaves room for later versions. */
  static CallTerms read(DirectBuffer buffer, int offset, int length) {
    CallFrames.require(length, Character.BYTES + Long.BYTES);
    int version = buffer.getChar(offset, CallFrames.ORDER);
    if (version < BASE.version) {
      throw new CallViolation("terms with version " + version);
    }
    return new CallTerms(version, buffer.getLong(offset + Character.BYTES, CallFrames.ORDER));
  }
}
