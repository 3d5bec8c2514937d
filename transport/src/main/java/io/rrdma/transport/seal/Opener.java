package io.rrdma.transport.seal;

import static io.rrdma.transport.frame.Frames.violation;
import static io.rrdma.transport.seal.SealBuffers.SLACK_BYTES;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_TASK;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING;

import io.rrdma.transport.frame.Frames;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Turns records into frames, once the handshake has ended. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer here is a whole array.
final class Opener {
  /** Every record then starts like this. The JDK would let other versions pass unchecked. */
  private static final byte[] RECORD_START = {23, 3, 3};

  /** A record that was refused before the engine saw it, which so has no alert to send. */
  static final class Malformed extends SSLException {
    private static final long serialVersionUID = 1;

    Malformed(String what) {
      super(what);
    }
  }

  private final SSLEngine engine;
  private final SealBuffers buffers;
  private final int maxSendBytes;
  private final Runnable answer;
  private final ByteQueue partOfRecord = new ByteQueue();
  private final ByteQueue partOfFrame = new ByteQueue();
  private boolean closed;

  /** {@code answer} is run when the engine may have something to say, as after a key update. */
  Opener(SSLEngine engine, SealBuffers buffers, int maxSendBytes, Runnable answer) {
    this.maxSendBytes = maxSendBytes;
    this.engine = engine;
    this.buffers = buffers;
    this.answer = answer;
  }

  /** Whether TLS's close has come. */
  boolean isClosed() {
    return closed;
  }

  /** Holds the last {@link #open}'s frames, after room for a send's header. */
  UnsafeBuffer frames() {
    return buffers.opened.view();
  }

  /**
   * Copies records and opens them, and returns where their frames end.
   *
   * @param continued whether the last record or frame may go on in the next send
   */
  int open(DirectBuffer source, int offset, int length, boolean continued) throws SSLException {
    int bytes = partOfRecord.size() + length;
    ByteBuffer records = buffers.toOpen.clear(bytes);
    partOfRecord.moveAllTo(records);
    source.getBytes(offset, records.array(), records.position(), length);
    records.position(0).limit(bytes);
    ByteBuffer frames = buffers.opened.clear(partOfFrame.size() + bytes + SLACK_BYTES);
    partOfFrame.moveAllTo(frames.position(Frames.SEND_HEADER_BYTES));
    for (boolean whole = true; whole && records.hasRemaining(); ) {
      whole = unwrap(records, frames);
    }
    if (!continued) {
      if (records.hasRemaining()) {
        throw new Malformed("a record is cut off, so it was altered on its way");
      }
      return frames.position();
    }
    int end = endOfWholeFrames(frames.position());
    partOfRecord.add(records.array(), records.position(), records.remaining());
    partOfFrame.add(frames.array(), end, frames.position() - end);
    return end;
  }

  /** Returns false if the record is not whole. */
  private boolean unwrap(ByteBuffer records, ByteBuffer frames) throws SSLException {
    if (closed) {
      throw violation("it sent a record after TLS's close");
    }
    for (int i = 0; i < Math.min(RECORD_START.length, records.remaining()); i++) {
      if (records.get(records.position() + i) != RECORD_START[i]) {
        throw new Malformed("a record's header was altered on its way");
      }
    }
    SSLEngineResult result = engine.unwrap(records, frames);
    if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
      return false;
    } else if (result.getHandshakeStatus() == NEED_TASK) {
      TlsHandshake.runTasks(engine); // Other providers than the JDK's take tickets in that way.
    } else if (result.bytesConsumed() == 0) {
      throw new SSLException("The engine opens nothing: " + result);
    }
    closed = result.getStatus() == SSLEngineResult.Status.CLOSED;
    if (result.getHandshakeStatus() != NOT_HANDSHAKING) {
      answer.run();
    }
    return true;
  }

  private int endOfWholeFrames(int end) {
    int at = Frames.SEND_HEADER_BYTES;
    while (end - at >= Frames.HEADER_BYTES) {
      int length = Frames.length(Frames.header(frames(), at));
      if (length > maxSendBytes) {
        throw violation("it sent a frame that is longer than any send");
      } else if (length > end - at - Frames.HEADER_BYTES) {
        break;
      }
      at += Frames.HEADER_BYTES + length;
    }
    return at;
  }
}
