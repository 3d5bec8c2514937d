package io.rrdma.transport.flow;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.RdmaException;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;

/** Takes a peer's sends apart. The peer is not trusted. */
public final class FrameReader {
  private final Receiver receiver;
  private final Credits credits;
  private final Reassembler reassembler;
  private boolean finished;
  private boolean stopped;

  /** The longest message that needs no further check, or -1 while each one does. */
  private int plainLimit;

  public FrameReader(Receiver receiver, Credits credits, Reassembler reassembler) {
    this.receiver = receiver;
    this.credits = credits;
    this.reassembler = reassembler;
    updatePlainLimit();
  }

  /**
   * Reads one send.
   *
   * @throws RdmaException if the peer broke the protocol; the message says what "it" did
   */
  public void read(UnsafeBuffer buffer, int offset, int length) {
    if (length < Frames.SEND_HEADER_BYTES) {
      throw violation("it sent " + length + " bytes, less than a header");
    }
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    credits.onReturned(Frames.credits(buffer, offset));
    int first = offset + Frames.SEND_HEADER_BYTES;
    int bodyLength = length - Frames.SEND_HEADER_BYTES - Frames.HEADER_BYTES;
    if (bodyLength >= 0 && bodyLength <= plainLimit) {
      // A send of one message is one that someone waits for, and needs no loop.
      if (Frames.isMessage(buffer, first, bodyLength)) {
        receiver.onMessage(
            Frames.stream(buffer, first), buffer, first + Frames.HEADER_BYTES, bodyLength);
        return;
      }
    }
    readFrames(buffer, first, offset + length);
  }

  /** From now on only credits are read. */
  public void stop() {
    stopped = true;
    updatePlainLimit();
  }

  static RdmaException violation(String what) {
    return new RdmaException(RdmaException.Reason.PROTOCOL_VIOLATION, what);
  }

  private void readFrames(UnsafeBuffer buffer, int first, int end) {
    for (int at = readPlain(buffer, first, end); at < end && !stopped; ) {
      at = readPlain(buffer, readChecked(buffer, at, end), end);
    }
  }

  /** Delivers plain messages, and returns the offset of whatever else comes next. */
  private int readPlain(UnsafeBuffer buffer, int first, int end) {
    int body = first + Frames.HEADER_BYTES;
    while (body <= end) {
      long header = Frames.header(buffer, body - Frames.HEADER_BYTES);
      int length = Frames.length(header);
      if (Frames.type(header) != Frames.MESSAGE || length > plainLimit || length > end - body) {
        break;
      }
      receiver.onMessage(Frames.stream(header), buffer, body, length);
      body += length + Frames.HEADER_BYTES;
    }
    return body - Frames.HEADER_BYTES;
  }

  /** Reads one frame of any kind, and returns its end. */
  private int readChecked(UnsafeBuffer buffer, int at, int end) {
    if (end - at < Frames.HEADER_BYTES) {
      throw violation("it sent a part of a frame's header");
    }
    long header = Frames.header(buffer, at);
    int body = at + Frames.HEADER_BYTES;
    int length = Frames.length(header);
    if (length > end - body) {
      throw violation("it sent a frame that claims more bytes than it has");
    }
    int stream = Frames.stream(header);
    if (Frames.type(header) == Frames.MESSAGE && !finished) {
      reassembler.admit(stream, length);
      receiver.onMessage(stream, buffer, body, length);
    } else {
      plainLimit = -1;
      readOther(Frames.type(header), stream, buffer, body, length);
      updatePlainLimit();
    }
    return body + length;
  }

  private void updatePlainLimit() {
    plainLimit = stopped || finished || !reassembler.isEmpty() ? -1 : reassembler.maxMessageBytes();
  }

  private void readOther(int type, int stream, UnsafeBuffer buffer, int body, int length) {
    if (type == Frames.PADDING) {
      return;
    }
    if (finished && type != Frames.FINISHED && type != Frames.FAULT) {
      throw violation("it sent a frame of type " + type + " after it had finished");
    }
    switch (type) {
      case Frames.FRAGMENT -> reassembler.append(stream, buffer, body, length);
      case Frames.BEGIN -> {
        if (length != Frames.BEGIN_BYTES) {
          throw violation("it began a large message without its length");
        }
        reassembler.begin(stream, buffer.getInt(body, LITTLE_ENDIAN));
      }
      case Frames.DISCARD -> reassembler.discard(stream);
      case Frames.FINISH -> {
        if (!reassembler.isEmpty()) {
          throw violation("it finished in the middle of a message");
        }
        finished = true;
        receiver.onFinish();
      }
      case Frames.FINISHED -> {
        if (!finished || !receiver.onFinished()) {
          throw violation("it confirmed a close that was not asked for");
        }
      }
      case Frames.FAULT -> {
        byte[] fault = new byte[Math.min(length, Fault.MAX_BYTES)];
        buffer.getBytes(body, fault);
        receiver.onFault(fault);
      }
      default -> throw violation("it sent a frame of unknown type " + type);
    }
  }
}
