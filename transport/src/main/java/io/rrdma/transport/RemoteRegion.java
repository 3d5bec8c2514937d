package io.rrdma.transport;

import java.nio.ByteOrder;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** Names a range that a peer has granted. Whoever holds it can use it, so treat it as a secret. */
public record RemoteRegion(long address, long length, int key, Access access) {
  /** The size of the encoded form. */
  public static final int BYTES = 24;

  private static final int LENGTH_OFFSET = 8;
  private static final int KEY_OFFSET = 16;
  private static final int ACCESS_OFFSET = 20;
  private static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;
  private static final Access[] ACCESSES = Access.values();

  public RemoteRegion {
    Objects.requireNonNull(access, "access");
    if (length < 0) {
      throw new IllegalArgumentException("A remote region's length is negative: " + length);
    }
  }

  /** Writes {@link #BYTES} bytes. */
  public void encode(MutableDirectBuffer buffer, int offset) {
    buffer.putLong(offset, address, ORDER);
    buffer.putLong(offset + LENGTH_OFFSET, length, ORDER);
    buffer.putInt(offset + KEY_OFFSET, key, ORDER);
    buffer.putInt(offset + ACCESS_OFFSET, access.bits, ORDER);
  }

  /**
   * Reads what {@link #encode} wrote.
   *
   * @throws IllegalArgumentException if the bytes are something else
   */
  public static RemoteRegion decode(DirectBuffer buffer, int offset) {
    int bits = buffer.getInt(offset + ACCESS_OFFSET, ORDER);
    for (Access access : ACCESSES) {
      if (access.bits == bits) {
        return new RemoteRegion(
            buffer.getLong(offset, ORDER),
            buffer.getLong(offset + LENGTH_OFFSET, ORDER),
            buffer.getInt(offset + KEY_OFFSET, ORDER),
            access);
      }
    }
    throw new IllegalArgumentException("These bytes are not a remote region: access " + bits);
  }

  /** Leaves the key out, so that a log does not give the access away. */
  @Override
  public String toString() {
    return "RemoteRegion[" + length + " bytes, " + access + "]";
  }
}
