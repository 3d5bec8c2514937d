package io.rrdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** The addresses in the 40 bytes that come before each datagram in its receive buffer. */
public record RoutingHeader(Gid source, Gid destination) {
  public static final int BYTES = 40;

  private static final ValueLayout.OfLong LONG =
      JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
  private static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
  private static final int IPV4_HEADER = 20;

  /** Reads the header of a receive for which {@link Completion#hasRoutingHeader} is true. */
  public static RoutingHeader read(MemorySegment buffer, long offset) {
    if (isIpv4(buffer, offset + IPV4_HEADER) || (buffer.get(JAVA_BYTE, offset) & 0xf0) != 0x60) {
      return new RoutingHeader(ipv4(buffer, offset + 32), ipv4(buffer, offset + 36));
    }
    return new RoutingHeader(
        new Gid(buffer.get(LONG, offset + 8), buffer.get(LONG, offset + 16)),
        new Gid(buffer.get(LONG, offset + 24), buffer.get(LONG, offset + 32)));
  }

  /** RoCE v2 over IPv4 leaves the first half undefined, so only its checksum tells it apart. */
  private static boolean isIpv4(MemorySegment buffer, long at) {
    long sum = 0;
    for (int i = 0; i < IPV4_HEADER; i += Integer.BYTES) {
      sum += Integer.toUnsignedLong(buffer.get(INT, at + i));
    }
    return buffer.get(JAVA_BYTE, at) == 0x45
        && buffer.get(JAVA_BYTE, at + 9) == 17
        && sum % 0xffff == 0;
  }

  private static Gid ipv4(MemorySegment buffer, long at) {
    return new Gid(0, (0xffffL << 32) | Integer.toUnsignedLong(buffer.get(INT, at)));
  }
}
