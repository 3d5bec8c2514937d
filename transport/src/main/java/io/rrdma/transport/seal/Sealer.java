package io.rrdma.transport.seal;

import static io.rrdma.transport.seal.SealBuffers.SLACK_BYTES;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.FINISHED;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_WRAP;

import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.driver.Copies;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Turns frames into records. A send has room for the records of its own frames. What else TLS has
 * to say, such as a handshake or a key update, waits in a backlog and goes first, and then the last
 * bytes of a send may have to wait for the next one.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer here is a whole array.
final class Sealer {
  private static final int FRAMING_BYTES = Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES;
  private static final int RECORD_BYTES = 16 << 10;

  /** What the JDK adds to a record: the header, the type, its padding and the tag. */
  private static final int RECORD_OVERHEAD_BYTES = 5 + 1 + 16 + 16;

  private final SealBuffers buffers;
  private final ByteQueue backlog = new ByteQueue();

  /** Null before the handshake's end and after the close. Frames are dropped then. */
  private @Nullable SSLEngine engine;

  private @Nullable Throwable failure;
  private long seals;

  Sealer(SealBuffers buffers) {
    this.buffers = buffers;
  }

  /** The longest send that is no longer than {@code sendBytes} once it is sealed. */
  static int plainBytes(int sendBytes) {
    int records = Math.ceilDiv(sendBytes, RECORD_BYTES);
    return sendBytes - Frames.HEADER_BYTES - records * RECORD_OVERHEAD_BYTES;
  }

  void start(SSLEngine finished) {
    engine = finished;
  }

  int backlogBytes() {
    return backlog.size();
  }

  /** How often frames have been sealed. */
  long seals() {
    return seals;
  }

  /** What the engine has thrown, after which nothing is sealed. */
  @Nullable Throwable failure() {
    return failure;
  }

  /** Queues records that the handshake has made. */
  void add(byte[] records) {
    backlog.add(records, 0, records.length);
  }

  /** Queues frames that are in no send, behind whatever the engine itself has to say. */
  void seal(byte[] frames) {
    try {
      spill(wrap(ByteBuffer.wrap(frames)));
    } catch (SSLException | RuntimeException | OutOfMemoryError e) {
      onThrown(e);
    }
  }

  /** Queues TLS's close, or the alert of an engine that has failed. */
  void close() {
    if (engine != null) {
      engine.closeOutbound();
      seal(new byte[0]);
      engine = null;
    }
  }

  /**
   * Seals a send where it lies, and returns its new length. It throws nothing, since the send is
   * paid for, and leaves no frame in the clear.
   */
  int sealInPlace(UnsafeBuffer room, int length, int capacity) {
    long send = room.addressOffset();
    try {
      int start = room.wrapAdjustment();
      ByteBuffer frames = room.byteBuffer().duplicate().limit(start + length);
      ByteBuffer records = wrap(frames.position(start + Frames.SEND_HEADER_BYTES));
      int sealed = records.position();
      if (backlog.isEmpty() && sealed <= capacity - FRAMING_BYTES) {
        Copies.unchecked(buffers.sealed.view(), 0, send + FRAMING_BYTES, sealed);
        return finish(send, sealed);
      }
      spill(records);
    } catch (SSLException | RuntimeException | OutOfMemoryError e) {
      onThrown(e);
    }
    return fill(send, capacity);
  }

  /** Fills a send from the backlog, and returns its length. */
  int fill(long send, int capacity) {
    int bytes = Math.min(backlog.size(), capacity - FRAMING_BYTES);
    backlog.moveTo(send + FRAMING_BYTES, bytes);
    return finish(send, bytes);
  }

  private int finish(long send, int bytes) {
    int continued = backlog.isEmpty() ? 0 : Frames.CONTINUED;
    Frames.putHeader(send + Frames.SEND_HEADER_BYTES, Frames.SEALED, continued, bytes);
    return FRAMING_BYTES + bytes;
  }

  private ByteBuffer wrap(ByteBuffer frames) throws SSLException {
    seals += frames.hasRemaining() ? 1 : 0;
    ByteBuffer records = buffers.sealed.clear(frames.remaining() + SLACK_BYTES);
    SSLEngine open = engine;
    while (open != null) {
      SSLEngineResult result = open.wrap(frames, records);
      if (result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW && records.position() > 0) {
        spill(records);
      } else if (result.getStatus() == SSLEngineResult.Status.CLOSED
          || !(frames.hasRemaining() || result.getHandshakeStatus() == NEED_WRAP)) {
        break;
      } else if (result.bytesProduced() == 0 && result.getHandshakeStatus() != FINISHED) {
        throw new SSLException("The engine seals nothing: " + result);
      }
    }
    return records;
  }

  private void spill(ByteBuffer records) {
    backlog.add(records.array(), 0, records.position());
    records.clear();
  }

  private void onThrown(Throwable error) {
    failure = error;
    engine = null;
  }
}
