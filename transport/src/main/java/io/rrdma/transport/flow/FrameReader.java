package io.rrdma.transport.flow;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.RdmaException;
import org.agrona.concurrent.UnsafeBuffer;

/** Takes a peer's sends apart. The peer is not trusted. */
public final class FrameReader {
  private final Receiver receiver;
  private final Credits credits;
  private final Reassembler reassembler;
  private boolean finished;
  private boolean stopped;

  public FrameReader(Receiver receiver, Credits credits, Reassembler reassembler) {
    this.receiver = receiver;
    this.credits = credits;
    this.reassembler = reassembler;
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
    credits.onReturned(Frames.credits(buffer, offset));
    int end = offset + length;
    for (int at = offset + Frames.SEND_HEADER_BYTES; at < end && !stopped; ) {
      if (end - at < Frames.HEADER_BYTES) {
        throw violation("it sent a part of a frame's header");
      }
      long header = Frames.header(buffer, at);
      int body = at + Frames.HEADER_BYTES;
      int bodyLength = Frames.length(header);
      if (bodyLength > end - body) {
        throw violation("it sent a frame that claims more bytes than it has");
      }
      int stream = Frames.stream(header);
      if (Frames.type(header) == Frames.MESSAGE && !finished) {
        reassembler.admit(stream, bodyLength);
        receiver.onMessage(stream, buffer, body, bodyLength);
      } else {
        readOther(Frames.type(header), stream, buffer, body, bodyLength);
      }
      at = body + bodyLength;
    }
  }

  /** From now on only credits are read. */
  public void stop() {
    stopped = true;
  }

  static RdmaException violation(String what) {
    return new RdmaException(RdmaException.Reason.PROTOCOL_VIOLATION, what);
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
