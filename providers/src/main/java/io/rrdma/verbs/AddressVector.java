package io.rrdma.verbs;

import org.jspecify.annotations.Nullable;

/**
 * The way to a peer's port.
 *
 * @param port the local port
 * @param lid the peer's LID, on InfiniBand
 * @param gid the peer's GID, which only InfiniBand can do without
 * @param sourceGidIndex the entry of the local GID table to send from
 * @param trafficClass with a GID, the byte that RoCE v2 sends as the IP type of service
 * @param flowLabel with a GID, 20 bits by which switches choose among equal paths
 */
public record AddressVector(
    int port,
    int lid,
    int serviceLevel,
    @Nullable Gid gid,
    int sourceGidIndex,
    int hopLimit,
    int trafficClass,
    int flowLabel) {

  /** A way with traffic class and flow label 0. */
  public AddressVector(
      int port, int lid, int serviceLevel, @Nullable Gid gid, int sourceGidIndex, int hopLimit) {
    this(port, lid, serviceLevel, gid, sourceGidIndex, hopLimit, 0, 0);
  }

  /** The way to {@code gid} from port 1. InfiniBand also needs {@link #withLid}. */
  public static AddressVector to(Gid gid, int sourceGidIndex) {
    return new AddressVector(1, 0, 0, gid, sourceGidIndex, 64);
  }

  /** The same way, to the port whose {@link PortAttributes#lid} this is. */
  public AddressVector withLid(int lid) {
    return new AddressVector(
        port, lid, serviceLevel, gid, sourceGidIndex, hopLimit, trafficClass, flowLabel);
  }

  /** The same way, from another local port. */
  public AddressVector withPort(int port) {
    return new AddressVector(
        port, lid, serviceLevel, gid, sourceGidIndex, hopLimit, trafficClass, flowLabel);
  }
}
