package io.rrdma.transport.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.UUID;

/**
 * How a server can be reached. A client with a bare address sends the {@link #question} as the
 * private data of an iWARP connect, and gets this in the rejection. Little-endian.
 *
 * <pre>
 *   0      4       6           8           24
 *   | RRDA | flags | RDMA port | server id |
 * </pre>
 *
 * @param rdmaPort 0 if the server does not listen on rdma
 */
public record Directions(UUID serverId, boolean onShm, int rdmaPort) {
  private static final byte[] QUESTION = {'R', 'R', 'D', 'Q'};
  private static final int MAGIC = 0x41445252;
  private static final int ON_SHM = 1;
  private static final int BYTES = 24;

  public static byte[] question() {
    return QUESTION.clone();
  }

  public static boolean isQuestion(byte[] data) {
    return Arrays.equals(QUESTION, Arrays.copyOf(data, QUESTION.length));
  }

  /** It follows from the id, so that no answer can send a client to another local server. */
  public static String shmAddress(UUID serverId) {
    return "shm://bare-" + serverId;
  }

  public byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(MAGIC)
        .putShort((short) (onShm ? ON_SHM : 0))
        .putShort((short) rdmaPort)
        .putLong(serverId.getMostSignificantBits())
        .putLong(serverId.getLeastSignificantBits())
        .array();
  }

  /** Reads a server's answer. Later bytes and other flags are a later version's. */
  public static Directions decode(byte[] data) {
    ByteBuffer in = ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
    if (data.length >= BYTES && in.getInt() == MAGIC) {
      boolean onShm = (in.getShort() & ON_SHM) != 0;
      int rdmaPort = Short.toUnsignedInt(in.getShort());
      UUID serverId = new UUID(in.getLong(), in.getLong());
      if (!serverId.equals(Hello.ANY)) {
        return new Directions(serverId, onShm, rdmaPort);
      }
    }
    throw Frames.violation("The peer is not Reactor RDMA: check the address and the port");
  }
}
