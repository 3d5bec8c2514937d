package io.rrdma.transport.frame;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.Text;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Why a peer rejects or gives up a connection.
 *
 * <pre>
 *   0      1        2
 *   | code | length | length bytes of UTF-8
 * </pre>
 */
public final class Fault {
  /** What fits the smallest buffer as a frame. */
  public static final int MAX_BYTES = Hello.MIN_BUFFER_BYTES - 16;

  private static final int TEXT_OFFSET = 2;

  /** A reason's code is its place here. An unknown one reads as the first. */
  private static final List<Reason> CODES =
      List.of(
          Reason.CONNECTION_LOST,
          Reason.REJECTED,
          Reason.PROTOCOL_VIOLATION,
          Reason.LIMIT_REACHED,
          Reason.MESSAGE_TOO_LARGE,
          Reason.HANDLER_FAILED,
          Reason.ACCESS_DENIED,
          Reason.TIMED_OUT,
          Reason.TLS_FAILED,
          Reason.QUEUE_FULL);

  private Fault() {}

  /** Encodes the cause, with its text cut at a character so that it fits {@code maxBytes}. */
  public static byte[] encode(RdmaException cause, int maxBytes) {
    ByteBuffer out = ByteBuffer.allocate(maxBytes).position(TEXT_OFFSET);
    UTF_8.newEncoder().encode(CharBuffer.wrap(String.valueOf(cause.getMessage())), out, true);
    out.put(0, (byte) Math.max(0, CODES.indexOf(cause.reason())));
    out.put(1, (byte) (out.position() - TEXT_OFFSET));
    return Arrays.copyOf(out.array(), out.position());
  }

  public static Reason reason(byte[] fault) {
    int code = fault.length == 0 ? 0 : Byte.toUnsignedInt(fault[0]);
    return CODES.get(code < CODES.size() ? code : 0);
  }

  /** The peer's words, safe to log. Any bytes are accepted. */
  public static String text(byte[] fault) {
    int length =
        fault.length <= TEXT_OFFSET
            ? 0
            : Math.min(Byte.toUnsignedInt(fault[1]), fault.length - TEXT_OFFSET);
    return length == 0
        ? "it gave no reason"
        : Text.printable(new String(fault, TEXT_OFFSET, length, UTF_8));
  }
}
