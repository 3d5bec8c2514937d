package io.rrdma.netty.stream;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The messages of a byte stream, by the number of the connection's stream that carries them.
 * Little-endian.
 *
 * <pre>
 *                 0      4         5      6          8            10           12
 *   GREETING    | RRDN | version | role | reserved | clientPort | serverPort | window (4) |
 *   DATA        | bytes |      The first empty one ends the output, and the second closes
 *   LIMIT       | the count of all bytes that the peer may have sent (8) |
 * </pre>
 */
final class StreamFormat {
  static final int GREETING = 0;
  static final int DATA = 1;
  static final int LIMIT = 2;

  /** What may be sent before the peer's greeting has come, and the least window. */
  static final int FIRST_BYTES = 64 << 10;

  /**
   * What an end may send beyond the limit as its output ends, so that it need not wait for reads.
   */
  static final int LAST_BYTES = 4 << 20;

  private static final int MAGIC = 0x4E445252;
  private static final byte VERSION = 1;
  private static final int GREETING_BYTES = 16;

  /** Each end's first message. The ports are those that a server gives a connection on shm. */
  record Salute(boolean fromServer, int clientPort, int serverPort, int window) {
    UnsafeBuffer encode() {
      UnsafeBuffer out = new UnsafeBuffer(new byte[GREETING_BYTES]);
      out.putInt(0, MAGIC, LITTLE_ENDIAN);
      out.putByte(4, VERSION);
      out.putByte(5, (byte) (fromServer ? 1 : 0));
      out.putShort(8, (short) clientPort, LITTLE_ENDIAN);
      out.putShort(10, (short) serverPort, LITTLE_ENDIAN);
      out.putInt(12, window, LITTLE_ENDIAN);
      return out;
    }

    /**
     * Throws unless the message is the greeting of such an end. A later version extends this one.
     */
    static Salute decode(boolean fromServer, int stream, DirectBuffer in, int offset, int length) {
      if (stream != GREETING
          || length < GREETING_BYTES
          || in.getInt(offset, LITTLE_ENDIAN) != MAGIC
          || in.getByte(offset + 5) != (fromServer ? 1 : 0)) {
        throw violation(
            fromServer
                ? "The client is a Netty channel, but the server is no RdmaServerSocketChannel"
                : "The server is a Netty channel, but the client is no RdmaSocketChannel");
      }
      return new Salute(
          fromServer,
          Short.toUnsignedInt(in.getShort(offset + 8, LITTLE_ENDIAN)),
          Short.toUnsignedInt(in.getShort(offset + 10, LITTLE_ENDIAN)),
          in.getInt(offset + 12, LITTLE_ENDIAN));
    }
  }

  private StreamFormat() {}

  static RdmaException violation(String what) {
    return new RdmaException(Reason.PROTOCOL_VIOLATION, what);
  }
}
