package io.rrdma.reactor.outbox;

import static io.rrdma.reactor.outbox.Scratch.START;

import io.rrdma.reactor.codec.MessageFormat;
import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.verbs.RdmaException;
import org.agrona.ExpandableArrayBuffer;

/** Has a codec write a large message straight into the transport's memory. */
final class InPlaceWriter {
  private final Connection connection;
  private final Claim claim = new Claim();
  private final ClaimBuffer buffer = new ClaimBuffer();
  private boolean sent;

  InPlaceWriter(Connection connection) {
    this.connection = connection;
  }

  /** Whether the stream would take a frame of this length now. */
  boolean fits(int stream, int length) {
    boolean fits = claim(stream, length);
    claim.abort();
    return fits;
  }

  /** If there is room, {@link #write} must follow. */
  boolean claim(int stream, int length) {
    return connection.tryClaim(stream, length, claim) == OfferResult.ACCEPTED;
  }

  /**
   * Adds the message to a frame that has begun in a scratch buffer, and returns the frame's end.
   * Either it {@link #wasSent}, or it is in that buffer.
   *
   * @throws RdmaException if the message cannot be encoded, or is too large
   */
  <T> int write(ExpandableArrayBuffer frame, int offset, MessageFormat<T> format, T message) {
    try {
      buffer.open(claim.buffer(), frame, offset);
      int length = format.put(message, buffer, offset - START, connection.maxMessageBytes());
      sent = buffer.isInPlace();
      if (!sent) {
        frame.checkLimit(START + length);
        System.arraycopy(frame.byteArray(), 0, frame.byteArray(), START, length);
      } else if (claim.length() > 0) {
        claim.commit(length);
      }
      return START + length;
    } finally {
      buffer.close();
      claim.abort();
    }
  }

  boolean wasSent() {
    return sent;
  }
}
