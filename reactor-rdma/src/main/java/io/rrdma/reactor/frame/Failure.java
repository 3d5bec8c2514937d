package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.CallFrames.ORDER;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.Text;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * An ERROR frame.
 *
 * <pre>
 * type (1) | code (1) | 0 if the handler did not start (1) | status (4) | text in UTF-8
 * </pre>
 */
public record Failure(Reason reason, boolean mayHaveRun, int status, String text)
    implements CallFrames.Writable {
  /** A reason's code is its place here. Any other reason or code counts as the first. */
  private static final List<Reason> CODES =
      List.of(
          Reason.HANDLER_FAILED,
          Reason.UNKNOWN_ROUTE,
          Reason.CODEC_FAILED,
          Reason.MESSAGE_TOO_LARGE,
          Reason.LIMIT_REACHED,
          Reason.TIMED_OUT,
          Reason.CANCELLED,
          Reason.REJECTED,
          Reason.CLOSED);

  private static final int MAX_TEXT_CHARS = 2000;
  private static final int MAX_TEXT_BYTES = 3 * MAX_TEXT_CHARS;

  private static final int CODE_OFFSET = CallFrames.TYPE_BYTES;
  private static final int RAN_OFFSET = CODE_OFFSET + 1;
  private static final int STATUS_OFFSET = RAN_OFFSET + 1;
  private static final int TEXT_OFFSET = STATUS_OFFSET + Integer.BYTES;

  public static Failure of(RdmaException cause, boolean mayHaveRun) {
    return new Failure(cause.reason(), mayHaveRun, 0, String.valueOf(cause.getMessage()));
  }

  @Override
  public int put(MutableDirectBuffer buffer, int offset) {
    CallFrames.putType(buffer, offset, CallFrames.ERROR);
    buffer.putByte(offset + CODE_OFFSET, (byte) Math.max(0, CODES.indexOf(reason)));
    buffer.putByte(offset + RAN_OFFSET, (byte) (mayHaveRun ? 1 : 0));
    buffer.putInt(offset + STATUS_OFFSET, status, ORDER);
    String cut =
        text.length() > MAX_TEXT_CHARS ? text.substring(0, MAX_TEXT_CHARS - 3) + "..." : text;
    return offset + TEXT_OFFSET + buffer.putStringWithoutLengthUtf8(offset + TEXT_OFFSET, cut);
  }

  /** Reads the frame, with its text made safe to print. */
  public static Failure read(DirectBuffer buffer, int offset, int length) {
    CallFrames.require(length, TEXT_OFFSET);
    int code = buffer.getByte(offset + CODE_OFFSET) & 0xff;
    int textLength = Math.min(length - TEXT_OFFSET, MAX_TEXT_BYTES);
    return new Failure(
        CODES.get(code < CODES.size() ? code : 0),
        buffer.getByte(offset + RAN_OFFSET) != 0,
        buffer.getInt(offset + STATUS_OFFSET, ORDER),
        Text.printable(buffer.getStringWithoutLengthUtf8(offset + TEXT_OFFSET, textLength)));
  }
}
