package io.rrdma.transport.frame;

import static io.rrdma.transport.frame.Frames.violation;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;

/**
 * What each end says of itself, in the private data of its connect or accept. Little-endian.
 *
 * <pre>
 *   0       4        5        6        8            12          16           20       24
 *   | RRDM  | newest | oldest | window | bufferBytes | heartbeat | maxMessage | budget |
 *   24          25         28          44
 *   | readDepth | features | server id |
 * </pre>
 *
 * @param version the newest version that this end speaks; of a peer's hello, that both ends speak
 * @param features a bit for each extension of the protocol that the end has
 * @param budgetBytes the sum of the lengths of the large messages that may be under way to this end
 * @param readDepth how many of the peer's reads and atomics this end serves at once
 * @param serverId a listener's own id; from the connecting side the id it wants, or {@link #ANY}
 */
public record Hello(
    int version,
    int features,
    int window,
    int bufferBytes,
    int heartbeatTimeoutMs,
    int maxMessageBytes,
    int budgetBytes,
    int readDepth,
    UUID serverId) {

  public static final int VERSION = 1;

  /** The feature of windows that grow, by way of the {@link SendHeader}. */
  public static final int GROWING_WINDOW = 1;

  /** The feature of large messages in shared memory: {@link Frames#POOL}, {@link Frames#POOLED}. */
  public static final int POOLS = 2;

  /** Says that this end's receives are shared, so a window of its grows in their number alone. */
  public static final int SHARED_RECEIVES = 4;

  /** Says that this end requires TLS. A connection is made only if both ends say so, or neither. */
  public static final int TLS = 8;

  /** Says that this end allows one-sided operations beside TLS. */
  public static final int TLS_ONE_SIDED = 16;

  public static final int BYTES = 44;

  public static final UUID ANY = new UUID(0, 0);

  /** With fewer, two sends that only return credits would answer each other for ever. */
  public static final int MIN_WINDOW = 4;

  public static final int MAX_WINDOW = 1024;
  public static final int MIN_BUFFER_BYTES = 256;
  public static final int MAX_BUFFER_BYTES = 1 << 20;
  public static final int MAX_MESSAGE_BYTES = 1 << 30;
  public static final int MIN_HEARTBEAT_MS = 100;

  /** What a message may exceed the largest size by, for the header of a protocol on top. */
  public static final int HEADROOM_BYTES = 64 << 10;

  private static final int MAGIC = 0x4D445252;
  private static final int OLDEST_VERSION = 1;

  public byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(MAGIC)
        .put((byte) version)
        .put((byte) OLDEST_VERSION)
        .putShort((short) window)
        .putInt(bufferBytes)
        .putInt(heartbeatTimeoutMs)
        .putInt(maxMessageBytes)
        .putInt(budgetBytes)
        .putInt(features << 8 | readDepth)
        .putLong(serverId.getMostSignificantBits())
        .putLong(serverId.getLeastSignificantBits())
        .array();
  }

  /** Reads and checks a peer's hello. Later bytes are padding, or a later version's. */
  public static Hello decode(byte[] data) {
    ByteBuffer in = ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
    if (data.length < BYTES || in.getInt() != MAGIC) {
      throw violation("The peer is not Reactor RDMA: check the address and the port");
    }
    int newest = Byte.toUnsignedInt(in.get());
    int oldest = Byte.toUnsignedInt(in.get());
    int version = Math.min(VERSION, newest);
    if (version < Math.max(oldest, OLDEST_VERSION)) {
      throw violation(
          "One end speaks protocol versions %d to %d and the other only %d: upgrade the older"
              .formatted(oldest, newest, VERSION));
    }
    int window = check("window", Short.toUnsignedInt(in.getShort()), MIN_WINDOW, MAX_WINDOW);
    int bufferBytes = check("buffer size", in.getInt(), MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
    int heartbeatMs = check("heartbeat time-out", in.getInt(), MIN_HEARTBEAT_MS, Integer.MAX_VALUE);
    int maxMessage = check("largest message", in.getInt(), MIN_BUFFER_BYTES, MAX_MESSAGE_BYTES);
    int budget = check("budget", in.getInt(), maxMessage + HEADROOM_BYTES, Integer.MAX_VALUE);
    int word = in.getInt();
    UUID serverId = new UUID(in.getLong(), in.getLong());
    return new Hello(
        version,
        word >>> 8,
        window,
        bufferBytes,
        heartbeatMs,
        maxMessage,
        budget,
        word & 0xFF,
        serverId);
  }

  /**
   * What holds for a connection: the lesser of two ends' values, and the features that both have.
   */
  public record Terms(
      int version, int features, int sendBytes, int maxMessageBytes, int readDepth) {}

  public boolean sharesReceives() {
    return (features & SHARED_RECEIVES) != 0;
  }

  /** The size of this end's wide receives, from that of the sends that the ends have agreed on. */
  public int wideBytes(int sendBytes) {
    return sharesReceives() ? sendBytes : SendHeader.wideBytes(sendBytes);
  }

  public Terms agree(Hello peer) {
    return new Terms(
        Math.min(version, peer.version),
        features & peer.features,
        Math.min(bufferBytes, peer.bufferBytes),
        Math.min(maxMessageBytes, peer.maxMessageBytes),
        Math.min(readDepth, peer.readDepth));
  }

  private static int check(String what, int value, int min, int max) {
    if (value < min || value > max) {
      throw violation("The hello's %s is %d, not from %d to %d".formatted(what, value, min, max));
    }
    return value;
  }
}
