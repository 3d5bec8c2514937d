package io.rrdma.verbs.iwarp.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.function.BiConsumer;
import java.util.zip.CRC32C;

/** Builds FPDUs as arrays, and spoils them. */
public final class Frames {
  private final FpduWriter writer = new FpduWriter(new Staging(Fpdu.MAX_BYTES + 4));
  private final Sequences sent;

  public Frames() {
    this(new Sequences());
  }

  public Frames(Sequences sent) {
    this.sent = sent;
  }

  public static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }

  /** Changes one byte of an FPDU, and gives it a good CRC again. */
  public static byte[] with(byte[] fpdu, int index, int value) {
    byte[] changed = fpdu.clone();
    changed[index] = (byte) value;
    return resealed(changed);
  }

  /** Gives every whole FPDU of a stream a good CRC. */
  public static byte[] resealed(byte[] stream) {
    ByteBuffer bytes = ByteBuffer.wrap(stream);
    for (int at = 0; at + 2 <= stream.length; ) {
      int covered = Fpdu.padded(2 + bytes.getChar(at));
      if (at + covered + 4 <= stream.length) {
        CRC32C crc = new CRC32C();
        crc.update(stream, at, covered);
        bytes.putInt(at + covered, Integer.reverseBytes((int) crc.getValue()));
      }
      at += covered + 4;
    }
    return stream;
  }

  public byte[] of(BiConsumer<FpduWriter, Sequences> content) {
    writer.clear();
    content.accept(writer, sent);
    return writer.staging().memory().asSlice(0, writer.size()).toArray(JAVA_BYTE);
  }

  public byte[] send(byte[] payload) {
    return send(payload, 0, true);
  }

  public byte[] send(byte[] payload, int offset, boolean last) {
    return of(
        (out, msn) -> {
          out.staging().bytes.put(out.untaggedPayload(), payload);
          out.send(msn, offset, payload.length, last, false);
        });
  }

  public byte[] write(int key, long address, byte[] payload, boolean last) {
    return of(
        (out, _) -> {
          out.staging().bytes.put(out.taggedPayload(), payload);
          out.write(key, address, payload.length, last);
        });
  }

  public byte[] readResponse(int key, long address, byte[] payload, boolean last) {
    return of(
        (out, _) -> {
          out.staging().bytes.put(out.taggedPayload(), payload);
          out.readResponse(key, address, payload.length, last);
        });
  }

  public byte[] read(int key, long address, int length) {
    return of((out, msn) -> out.readRequest(msn, 0x100, 0x1000, length, key, address));
  }
}
