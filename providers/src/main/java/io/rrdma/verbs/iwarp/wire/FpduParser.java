package io.rrdma.verbs.iwarp.wire;

import java.nio.ByteBuffer;

/** Checks one direction of a stream, FPDU by FPDU. It trusts no byte, and holds no buffer. */
public final class FpduParser {
  private final Sequences received;
  private int sendOffset;
  private boolean inSend;
  private boolean terminated;

  public FpduParser(Sequences received) {
    this.received = received;
  }

  /**
   * Passes on the FPDU at {@code start} if all of it lies before {@code end}.
   *
   * @return its size, or 0 if more bytes are needed
   * @throws IwarpViolation if the stream must end
   */
  public int parse(Staging staging, int start, int end, SegmentHandler to) {
    if (end - start < Fpdu.LENGTH_BYTES || terminated) {
      return 0;
    }
    ByteBuffer in = staging.bytes;
    int bytes = Fpdu.LENGTH_BYTES + in.getChar(start);
    int trailer = start + Fpdu.padded(bytes);
    if (end - trailer < Fpdu.CRC_BYTES) {
      return 0;
    }
    require(in.getInt(trailer) == staging.checksum(start, trailer), Terminate.BAD_CRC);
    int ddp = in.get(start + Fpdu.DDP_CONTROL);
    int rdmap = in.get(start + Fpdu.RDMAP_CONTROL);
    boolean tagged = (ddp & Fpdu.TAGGED) != 0;
    int payload = tagged ? Fpdu.TAGGED_PAYLOAD : Fpdu.UNTAGGED_PAYLOAD;
    require(bytes >= payload, Terminate.MALFORMED_MESSAGE);
    require(
        (ddp & Fpdu.DDP_VERSION_MASK) == Fpdu.DDP_VERSION,
        tagged ? Terminate.BAD_TAGGED_DDP_VERSION : Terminate.BAD_UNTAGGED_DDP_VERSION);
    require((rdmap & Fpdu.RDMAP_VERSION_MASK) == Fpdu.RDMAP_VERSION, Terminate.BAD_RDMAP_VERSION);
    boolean last = (ddp & Fpdu.LAST) != 0;
    if (tagged) {
      tagged(staging, start, rdmap & Fpdu.OPCODE_MASK, bytes - payload, last, to);
    } else {
      untagged(staging, start, rdmap & Fpdu.OPCODE_MASK, bytes - payload, last, to);
    }
    return trailer + Fpdu.CRC_BYTES - start;
  }

  /** Whether the bytes at {@code start} are the faultless header of the Send that is due. */
  boolean isNextSend(Staging staging, int start, int end) {
    ByteBuffer in = staging.bytes;
    if (end - start < Fpdu.UNTAGGED_PAYLOAD || terminated) {
      return false;
    }
    int ddp = in.get(start + Fpdu.DDP_CONTROL);
    int rdmap = in.get(start + Fpdu.RDMAP_CONTROL);
    int opcode = rdmap & Fpdu.OPCODE_MASK;
    return (ddp & (Fpdu.TAGGED | Fpdu.DDP_VERSION_MASK)) == Fpdu.DDP_VERSION
        && (rdmap & Fpdu.RDMAP_VERSION_MASK) == Fpdu.RDMAP_VERSION
        && (opcode == Fpdu.SEND || opcode == Fpdu.SEND_SOLICITED)
        && in.getInt(start + Fpdu.QUEUE) == Fpdu.SEND_QUEUE
        && in.getInt(start + Fpdu.MSN) == received.next(Fpdu.SEND_QUEUE)
        && in.getInt(start + Fpdu.OFFSET) == sendOffset;
  }

  /** Counts a segment of a Send that has been passed on. */
  void onSendPassed(int length, boolean last) {
    sendOffset = last ? 0 : sendOffset + length;
    inSend = !last;
    if (last) {
      received.advance(Fpdu.SEND_QUEUE);
    }
  }

  /** The headers of the whole FPDU at {@code start}, as a Terminate quotes them. */
  public static byte[] offender(Staging staging, int start) {
    ByteBuffer in = staging.bytes;
    int bytes = Fpdu.LENGTH_BYTES + in.getChar(start);
    int headers = Fpdu.UNTAGGED_PAYLOAD;
    if ((in.get(start + Fpdu.DDP_CONTROL) & Fpdu.TAGGED) != 0) {
      headers = Fpdu.TAGGED_PAYLOAD;
    } else if ((in.get(start + Fpdu.RDMAP_CONTROL) & Fpdu.OPCODE_MASK) == Fpdu.READ_REQUEST) {
      headers += Fpdu.READ_REQUEST_BYTES;
    }
    byte[] quote = new byte[bytes < headers ? 0 : headers];
    in.get(start, quote);
    return quote;
  }

  private static void tagged(
      Staging staging, int start, int opcode, int length, boolean last, SegmentHandler to) {
    int key = staging.bytes.getInt(start + Fpdu.STAG);
    long address = staging.bytes.getLong(start + Fpdu.ADDRESS);
    int at = start + Fpdu.TAGGED_PAYLOAD;
    require(opcode == Fpdu.WRITE || opcode == Fpdu.READ_RESPONSE, Terminate.UNEXPECTED_OPCODE);
    require(!wraps(address, length), Terminate.ADDRESS_WRAPS);
    if (opcode == Fpdu.WRITE) {
      to.onWrite(staging.memory(), at, length, key, address, last);
    } else {
      to.onReadResponse(staging.memory(), at, length, key, address, last);
    }
  }

  private void untagged(
      Staging staging, int start, int opcode, int length, boolean last, SegmentHandler to) {
    ByteBuffer in = staging.bytes;
    int at = start + Fpdu.UNTAGGED_PAYLOAD;
    if (opcode == Fpdu.TERMINATE) {
      // However it is formed, it is not answered with another.
      terminated = true;
      to.onTerminate(
          length < Integer.BYTES ? Terminate.UNKNOWN_CAUSE : Terminate.of(in.getInt(at)));
      return;
    }
    int queue = queueOf(opcode);
    int offset = in.getInt(start + Fpdu.OFFSET);
    require(in.getInt(start + Fpdu.QUEUE) == queue, Terminate.BAD_QUEUE_NUMBER);
    require(in.getInt(start + Fpdu.MSN) == received.next(queue), Terminate.BAD_SEQUENCE_NUMBER);
    require(offset == (queue == Fpdu.SEND_QUEUE ? sendOffset : 0), Terminate.BAD_MESSAGE_OFFSET);
    if (opcode == Fpdu.SEND || opcode == Fpdu.SEND_SOLICITED) {
      require(length <= Integer.MAX_VALUE - offset, Terminate.MESSAGE_TOO_LONG);
      to.onSend(staging.memory(), at, length, offset, last, opcode == Fpdu.SEND_SOLICITED);
      onSendPassed(length, last);
    } else {
      require(last, Terminate.MALFORMED_MESSAGE);
      control(in, at, opcode, length, to);
      received.advance(queue);
    }
  }

  private void control(ByteBuffer in, int at, int opcode, int length, SegmentHandler to) {
    switch (opcode) {
      case Fpdu.READ_REQUEST -> {
        require(length == Fpdu.READ_REQUEST_BYTES, Terminate.MALFORMED_MESSAGE);
        long size = Integer.toUnsignedLong(in.getInt(at + 12));
        require(
            !wraps(in.getLong(at + 20), size) && !wraps(in.getLong(at + 4), size),
            Terminate.SOURCE_ADDRESS_WRAPS);
        to.onReadRequest(
            in.getInt(at), in.getLong(at + 4), size, in.getInt(at + 16), in.getLong(at + 20));
      }
      case Fpdu.IMMEDIATE, Fpdu.IMMEDIATE_SOLICITED -> {
        require(!inSend, Terminate.UNEXPECTED_OPCODE);
        require(length == Fpdu.IMMEDIATE_BYTES, Terminate.MALFORMED_MESSAGE);
        to.onImmediate(in.getLong(at), opcode == Fpdu.IMMEDIATE_SOLICITED);
      }
      case Fpdu.ATOMIC_REQUEST -> {
        require(length == Fpdu.ATOMIC_REQUEST_BYTES, Terminate.MALFORMED_MESSAGE);
        atomicRequest(in, at, to);
      }
      case Fpdu.ATOMIC_RESPONSE -> {
        require(length == Fpdu.ATOMIC_RESPONSE_BYTES, Terminate.MALFORMED_MESSAGE);
        to.onAtomicResponse(in.getInt(at), in.getLong(at + 4));
      }
      default ->
          throw new IwarpViolation(Terminate.CANNOT_INVALIDATE); // No key here can be invalidated.
    }
  }

  /** Verbs has only whole-word atomics, so any other mask is refused. */
  private static void atomicRequest(ByteBuffer in, int at, SegmentHandler to) {
    int operation = in.getInt(at) & Fpdu.OPCODE_MASK;
    boolean swaps = operation == Fpdu.COMPARE_AND_SWAP;
    long mask = in.getLong(at + 28);
    require(
        swaps
            ? mask == -1 && in.getLong(at + 44) == -1
            : operation == Fpdu.FETCH_AND_ADD && mask == 0,
        Terminate.UNEXPECTED_OPCODE);
    long data = in.getLong(at + 20);
    to.onAtomicRequest(
        swaps,
        in.getInt(at + 4),
        in.getInt(at + 8),
        in.getLong(at + 12),
        swaps ? in.getLong(at + 36) : data,
        swaps ? data : 0);
  }

  private static int queueOf(int opcode) {
    return switch (opcode) {
      case Fpdu.SEND,
          Fpdu.SEND_INVALIDATE,
          Fpdu.SEND_SOLICITED,
          Fpdu.SEND_SOLICITED_INVALIDATE,
          Fpdu.IMMEDIATE,
          Fpdu.IMMEDIATE_SOLICITED ->
          Fpdu.SEND_QUEUE;
      case Fpdu.READ_REQUEST, Fpdu.ATOMIC_REQUEST -> Fpdu.REQUEST_QUEUE;
      case Fpdu.ATOMIC_RESPONSE -> Fpdu.ATOMIC_RESPONSE_QUEUE;
      default -> throw new IwarpViolation(Terminate.UNEXPECTED_OPCODE);
    };
  }

  private static boolean wraps(long address, long length) {
    return Long.compareUnsigned(address + length, address) < 0;
  }

  private static void require(boolean condition, Terminate otherwise) {
    if (!condition) {
      throw new IwarpViolation(otherwise);
    }
  }
}
