package io.rrdma.verbs.iwarp.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The request or the reply that turns a TCP connection into an iWARP stream.
 *
 * <pre>
 * 0          16      17         18       20        22        24
 * | key (16) | flags | revision | length | A B IRD | C D ORD | private data
 *                                        '- only if ENHANCED -'
 * </pre>
 *
 * @param ready the bits {@link #PEER_TO_PEER} and {@code READY_BY_...}
 * @param inboundReads IRD: how many Read Requests the frame's sender can hold
 * @param outboundReads ORD: how many the frame's sender may have outstanding
 */
@SuppressWarnings("ArrayRecordComponent") // Passed along once, and never compared.
public record MpaFrame(
    int flags, int revision, int ready, int inboundReads, int outboundReads, byte[] privateData) {
  public static final int MARKERS = 0x80;
  public static final int CRC = 0x40;
  public static final int REJECTED = 0x20;
  public static final int ENHANCED = 0x10;

  public static final int PEER_TO_PEER = 0x8000_0000;
  public static final int READY_BY_SEND = 0x4000_0000;
  public static final int READY_BY_WRITE = 0x8000;
  public static final int READY_BY_READ = 0x4000;

  /** A read depth that the frame's sender leaves to the applications. */
  public static final int NOT_NEGOTIATED = 0x3FFF;

  public static final int HEADER_BYTES = 20;
  public static final int MAX_BYTES = HEADER_BYTES + 512;

  private static final int FLAGS = 16;
  private static final int REVISION = 17;
  private static final int LENGTH = 18;
  private static final int READY_BITS = 0xC000_C000;

  /** Which of the two frames. */
  public enum Kind {
    REQUEST("MPA ID Req Frame"),
    REPLY("MPA ID Rep Frame");

    private final String key;

    Kind(String key) {
      this.key = key;
    }
  }

  public boolean has(int flag) {
    return (flags & flag) != 0;
  }

  public boolean offers(int readyBit) {
    return (ready & readyBit) != 0;
  }

  public ByteBuffer encode(Kind kind) {
    int length = privateData.length + (has(ENHANCED) ? Integer.BYTES : 0);
    ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + length);
    out.put(kind.key.getBytes(US_ASCII)).put((byte) flags).put((byte) revision);
    out.putShort((short) length);
    if (has(ENHANCED)) {
      out.putInt(ready | inboundReads << 16 | outboundReads);
    }
    return out.put(privateData).flip();
  }

  /** How long the frame is, as far as the bytes before the position tell. Decode those first. */
  public static int size(ByteBuffer received) {
    return HEADER_BYTES + (received.position() < HEADER_BYTES ? 0 : received.getChar(LENGTH));
  }

  /**
   * Takes a frame from a big-endian buffer's position.
   *
   * @return null, with the position unchanged, if the frame is not whole yet
   * @throws IwarpViolation at the first byte that cannot belong to a frame
   */
  public static @Nullable MpaFrame decode(Kind kind, ByteBuffer in) {
    int start = in.position();
    for (int i = 0; i < Math.min(in.remaining(), FLAGS); i++) {
      if (in.get(start + i) != kind.key.charAt(i)) {
        throw bad("it speaks a protocol other than iWARP");
      }
    }
    if (in.remaining() < HEADER_BYTES) {
      return null;
    }
    int revision = Byte.toUnsignedInt(in.get(start + REVISION));
    int length = in.getChar(start + LENGTH);
    int flags = in.get(start + FLAGS) & (MARKERS | CRC | REJECTED | (revision == 2 ? ENHANCED : 0));
    boolean enhanced = (flags & ENHANCED) != 0;
    if (revision != 1 && revision != 2) {
      throw bad("it speaks MPA revision " + revision + ", not 1 or 2");
    }
    if (HEADER_BYTES + length > MAX_BYTES || (enhanced && length < Integer.BYTES)) {
      throw bad("its MPA frame cannot have " + length + " bytes of private data");
    }
    if (in.remaining() < HEADER_BYTES + length) {
      return null;
    }
    in.position(start + HEADER_BYTES);
    int depths = enhanced ? in.getInt() : ~READY_BITS;
    byte[] privateData = new byte[enhanced ? length - Integer.BYTES : length];
    in.get(privateData);
    int ready = (depths & PEER_TO_PEER) == 0 ? 0 : depths & READY_BITS;
    return new MpaFrame(
        flags,
        revision,
        ready,
        (depths >>> 16) & NOT_NEGOTIATED,
        depths & NOT_NEGOTIATED,
        privateData);
  }

  private static IwarpViolation bad(String cause) {
    return new IwarpViolation(Terminate.BAD_HANDSHAKE, cause);
  }
}
