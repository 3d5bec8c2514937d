package io.rrdma.transport.flow;

import static io.rrdma.transport.frame.Frames.violation;

import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.FixedBuffer;
import io.rrdma.transport.room.PeerPool;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a peer's sends apart. The peer is not trusted: a method that reads throws an {@link
 * RdmaException} if it broke the protocol, whose message says what "it" did.
 */
public final class Inbound {
  /** What a peer that spends its last credits on frames may add to a window of kept sends. */
  private static final int MOST_KEPT_BEYOND_WINDOW = 8 << 20;

  /** Takes the frames of the closing handshake. No method throws. */
  public interface Closer {
    void onFinish();

    /** Returns false if the peer cannot have a reason to say so yet. */
    boolean onFinished();

    void onFault(byte[] fault);
  }

  private final Receiver receiver;
  private final Closer closer;
  private final Credits credits;
  private final Reassembler reassembler;
  private final @Nullable PoolReader pools;
  private final @Nullable OwnWindow window;
  private final int ownWindow;
  private final int bufferBytes;
  private final int maxSendBytes;

  /** Copies of the frames that came during a pause, so that they hold nothing of the link's. */
  private final Deque<UnsafeBuffer> kept = new ArrayDeque<>(0);

  private int keptOffset;

  /** How much of a batch was read before a pause. */
  private int batchRead;

  private boolean inBatch;
  private long keptBytes;
  private boolean paused;
  private boolean pausable = true;
  private boolean finished;
  private boolean stopped;

  /** The longest message that needs no further check, or -1 while each one does. */
  private int plainLimit;

  public Inbound(
      Receiver receiver,
      Closer closer,
      Credits credits,
      Reassembler reassembler,
      @Nullable PoolReader pools,
      @Nullable OwnWindow window,
      Hello own) {
    this.receiver = receiver;
    this.closer = closer;
    this.credits = credits;
    this.reassembler = reassembler;
    this.pools = pools;
    this.window = window;
    ownWindow = own.window();
    bufferBytes = own.bufferBytes();
    maxSendBytes = Math.max(bufferBytes, window == null ? 0 : window.wideBytes());
    updatePlainLimit();
  }

  /** Reads one send, and returns whether it held more than credits. */
  public boolean read(UnsafeBuffer buffer, int offset, int length) {
    readHeader(buffer, offset, length);
    return readBody(buffer, offset, length);
  }

  /** The first half of {@link #read}: checks a send's range, and takes its credits. */
  public void readHeader(UnsafeBuffer buffer, int offset, int length) {
    if (length < Frames.SEND_HEADER_BYTES || length > maxSendBytes) {
      throw violation(
          "it sent " + length + " bytes, less than a header or more than a buffer holds");
    }
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    int header = Frames.credits(buffer, offset);
    credits.onReturned(header);
    if (window != null && !stopped) {
      window.onSend(header, length, isBehind());
    }
  }

  /** The second half, which reads the frames after the header. The caller has checked the range. */
  public boolean readBody(UnsafeBuffer buffer, int offset, int length) {
    int at = offset + Frames.SEND_HEADER_BYTES;
    int end = offset + length;
    at = kept.isEmpty() ? readFrames(buffer, at, end) : at;
    boolean content = Frames.hasContent(buffer, offset, length);
    if (at < end && content && !stopped) {
      keep(buffer, at, end - at);
    }
    return content;
  }

  /** Starts or ends a pause. After its end, call {@link #readKept}. */
  public void pause(boolean wanted) {
    paused = wanted && pausable;
    updatePlainLimit();
  }

  /** Ends pauses for good, since the connection is ending. */
  public void forbidPauses() {
    pausable = false;
    pause(false);
  }

  /** Whether frames may be waiting for this end, and not for the peer. */
  public boolean isBehind() {
    return paused || !kept.isEmpty();
  }

  /** Reads the kept frames, as far as the first message or fragment that a pause holds. */
  public void readKept() {
    for (UnsafeBuffer frames; (frames = kept.peek()) != null; keptOffset = 0) {
      keptOffset = readFrames(frames, keptOffset, frames.capacity());
      if (keptOffset < frames.capacity()) {
        return;
      }
      keptBytes -= frames.capacity();
      kept.poll();
      credits.withholdAtMost(kept.size());
    }
  }

  public int maxSendBytes() {
    return maxSendBytes;
  }

  public boolean isStopped() {
    return stopped;
  }

  /** From now on only credits are read. */
  public void stop() {
    stopped = true;
    kept.clear();
    credits.withholdAtMost(0);
    updatePlainLimit();
  }

  /** Returns the offset of the first frame that was not read. */
  private int readFrames(UnsafeBuffer buffer, int first, int end) {
    int at = first;
    while (at < end) {
      int body = at + Frames.HEADER_BYTES;
      if (body > end) {
        throw violation("it sent a part of a frame's header");
      }
      long header = Frames.header(buffer, at);
      int length = Frames.length(header);
      if (length > end - body) {
        throw violation("it sent a frame that claims more bytes than it has");
      }
      if (Frames.type(header) == Frames.MESSAGE && length <= plainLimit) {
        receiver.onMessage(Frames.stream(header), buffer, body, length);
      } else if (stopped || (paused && Frames.isMessage(Frames.type(header)))) {
        break;
      } else {
        readChecked(Frames.type(header), Frames.stream(header), buffer, body, length);
        if (stopped) {
          return end; // The link may have taken these bytes back.
        } else if (batchRead > 0 && !inBatch) {
          break; // Its frame is read again after the pause.
        }
        updatePlainLimit();
      }
      at = body + length;
    }
    return at;
  }

  private void readChecked(int type, int stream, UnsafeBuffer buffer, int body, int length) {
    if (finished && (Frames.isMessage(type) || type == Frames.FINISH)) {
      throw violation("it sent a frame of type " + type + " after it had finished");
    }
    if (inBatch && type != Frames.MESSAGE) {
      throw violation("it put a frame of type " + type + " into a batch");
    }
    switch (type) {
      case Frames.PADDING -> {}
      case Frames.MESSAGE -> {
        reassembler.admit(stream, length);
        receiver.onMessage(stream, buffer, body, length);
      }
      case Frames.FRAGMENT -> reassembler.append(stream, buffer, body, length);
      case Frames.BEGIN -> {
        if (length != Frames.BEGIN_BYTES) {
          throw violation("it began a large message without its length");
        }
        reassembler.begin(stream, buffer.getInt(body, ByteOrder.LITTLE_ENDIAN));
      }
      case Frames.POOL ->
          pools(length == Frames.POOL_BYTES).onPool(buffer.getInt(body, ByteOrder.LITTLE_ENDIAN));
      case Frames.POOLED, Frames.BATCH ->
          readPooled(pools(length == Frames.POOLED_BYTES), type, stream, buffer, body);
      case Frames.DISCARD -> reassembler.discard(stream);
      case Frames.FINISH -> {
        if (!reassembler.isEmpty()) {
          throw violation("it finished in the middle of a message");
        }
        finished = true;
        closer.onFinish();
      }
      case Frames.FINISHED -> {
        if (!finished || !closer.onFinished()) {
          throw violation("it confirmed a close that was not asked for");
        }
      }
      case Frames.FAULT -> {
        byte[] fault = new byte[Math.min(length, Fault.MAX_BYTES)];
        buffer.getBytes(body, fault);
        closer.onFault(fault);
      }
      default -> throw violation("it sent a frame of unknown type " + type);
    }
  }

  private void readPooled(PoolReader reader, int type, int stream, UnsafeBuffer buffer, int body) {
    int offset = buffer.getInt(body, ByteOrder.LITTLE_ENDIAN);
    int length = buffer.getInt(body + Integer.BYTES, ByteOrder.LITTLE_ENDIAN);
    long ticket = buffer.getLong(body + 2 * Integer.BYTES, ByteOrder.LITTLE_ENDIAN);
    if (type == Frames.POOLED) {
      reassembler.admit(stream, length);
      reader.onMessage(stream, offset, length, ticket, reassembler.wants(stream, length));
      return;
    }
    PeerPool pool = reader.require(offset, length);
    inBatch = true;
    batchRead = readFrames(pool.bytes, offset + batchRead, offset + length) - offset;
    inBatch = false;
    if (batchRead == length) {
      batchRead = 0;
      reader.giveBack(pool, offset, ticket);
    }
  }

  private PoolReader pools(boolean wellFormed) {
    if (pools == null || !wellFormed) {
      throw violation("it sent a frame about a pool that is malformed, or was not agreed on");
    }
    return pools;
  }

  private void keep(UnsafeBuffer buffer, int offset, int length) {
    keptBytes += length;
    int widest = credits.widestWindow();
    long windowBytes = (long) widest * (widest > ownWindow ? maxSendBytes : bufferBytes);
    if (keptBytes > windowBytes + MOST_KEPT_BEYOND_WINDOW) {
      throw violation(
          "it went on sending to a connection that is paused: upgrade it, or pause less");
    }
    byte[] frames = new byte[length];
    buffer.getBytes(offset, frames);
    kept.add(new FixedBuffer(frames));
    credits.withhold();
  }

  private void updatePlainLimit() {
    boolean plain = !stopped && !paused && !finished && reassembler.isEmpty();
    plainLimit = plain ? reassembler.maxMessageBytes() : -1;
  }
}
