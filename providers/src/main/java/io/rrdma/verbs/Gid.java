package io.rrdma.verbs;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** A port's 128-bit global address, as two big-endian halves. */
public record Gid(long high, long low) {
  private static final long LINK_LOCAL = 0xfe80L << 48;
  private static final long UNIVERSAL_BIT = 0x02L << 56;
  private static final int UNTAGGED = 0xfffe;
  private static final int VLANS = 0x1000;

  /** RoCE's GID for an IP address. */
  public static Gid of(InetAddress address) {
    ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
    return address instanceof Inet4Address
        ? new Gid(0, (0xffffL << 32) | Integer.toUnsignedLong(bytes.getInt()))
        : new Gid(bytes.getLong(), bytes.getLong());
  }

  /** The link-local GID of a 48-bit MAC address, on a VLAN or untagged. */
  public static Gid linkLocal(long mac, OptionalInt vlan) {
    if (mac >>> 48 != 0 || vlan.orElse(0) < 0 || vlan.orElse(0) >= VLANS) {
      throw new IllegalArgumentException("A MAC address has 48 bits, and a VLAN id is 0 to 4095");
    }
    long middle = vlan.orElse(UNTAGGED);
    return new Gid(
        LINK_LOCAL, (((mac >>> 24) << 40) | (middle << 24) | (mac & 0xff_ffff)) ^ UNIVERSAL_BIT);
  }

  /** The MAC address in a link-local GID. Any other needs a neighbour lookup. */
  public OptionalLong mac() {
    long bits = low ^ UNIVERSAL_BIT;
    return high == LINK_LOCAL
        ? OptionalLong.of(((bits >>> 40) << 24) | (bits & 0xff_ffff))
        : OptionalLong.empty();
  }

  /** The VLAN id in a link-local GID, unless it is untagged. */
  public OptionalInt vlan() {
    int middle = (int) (low >>> 24) & 0xffff;
    return high == LINK_LOCAL && middle < VLANS ? OptionalInt.of(middle) : OptionalInt.empty();
  }

  /** Whether this names a multicast group. */
  public boolean isMulticast() {
    boolean ipv4 = high == 0 && low >>> 32 == 0xffff;
    return ipv4 ? (int) low >>> 28 == 0xe : high >>> 56 == 0xff;
  }

  /** Eight groups of four hexadecimal digits, as rdma-core's tools print it. */
  @Override
  public String toString() {
    return String.format("%016x%016x", high, low).replaceAll("(.{4})(?!$)", "$1:");
  }
}
