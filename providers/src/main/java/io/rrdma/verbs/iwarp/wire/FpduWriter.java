package io.rrdma.verbs.iwarp.wire;

import java.nio.ByteBuffer;

/**
 * Appends FPDUs to a staging buffer. For a segment with data, put the payload at {@link
 * #taggedPayload} or {@link #untaggedPayload} first. The caller checks the {@link #room}.
 */
public final class FpduWriter {
  private static final int QUOTES_LENGTH_AND_DDP = 0xC000;
  private static final int QUOTES_RDMAP = 0x2000;

  private final Staging staging;
  private final ByteBuffer out;
  private int end;

  public FpduWriter(Staging staging) {
    this.staging = staging;
    this.out = staging.bytes;
  }

  public Staging staging() {
    return staging;
  }

  /** How many bytes have been appended. */
  public int size() {
    return end;
  }

  public int room() {
    return staging.capacity() - end;
  }

  public void clear() {
    end = 0;
  }

  public int taggedPayload() {
    return end + Fpdu.TAGGED_PAYLOAD;
  }

  public int untaggedPayload() {
    return end + Fpdu.UNTAGGED_PAYLOAD;
  }

  public void send(Sequences sent, int offset, int length, boolean last, boolean solicited) {
    int opcode = solicited ? Fpdu.SEND_SOLICITED : Fpdu.SEND;
    untagged(sent, opcode, Fpdu.SEND_QUEUE, offset, length, last);
  }

  /**
   * Appends all of a Send's FPDU but its payload. The caller must send that from where it lies, at
   * what was the {@link #untaggedPayload} before this call.
   */
  public void sendAround(
      Sequences sent, int offset, ByteBuffer payload, boolean last, boolean solicited) {
    int gap = untaggedPayload();
    int length = payload.remaining();
    number(sent, Fpdu.SEND_QUEUE, offset, last);
    control(0, solicited ? Fpdu.SEND_SOLICITED : Fpdu.SEND, Fpdu.UNTAGGED_PAYLOAD + length, last);
    out.putInt(gap, 0);
    int trailer = gap + Fpdu.padded(length) - length;
    out.putInt(trailer, staging.checksum(end, gap, payload, trailer));
    end = trailer + Fpdu.CRC_BYTES;
  }

  public void write(int key, long address, int length, boolean last) {
    tagged(Fpdu.WRITE, key, address, length, last);
  }

  public void readResponse(int key, long address, int length, boolean last) {
    tagged(Fpdu.READ_RESPONSE, key, address, length, last);
  }

  public void readRequest(
      Sequences sent, int sinkKey, long sinkAddress, int length, int key, long address) {
    int at = untaggedPayload();
    out.putInt(at, sinkKey).putLong(at + 4, sinkAddress).putInt(at + 12, length);
    out.putInt(at + 16, key).putLong(at + 20, address);
    untagged(sent, Fpdu.READ_REQUEST, Fpdu.REQUEST_QUEUE, 0, Fpdu.READ_REQUEST_BYTES, true);
  }

  public void immediate(Sequences sent, long data, boolean solicited) {
    out.putLong(untaggedPayload(), data);
    int opcode = solicited ? Fpdu.IMMEDIATE_SOLICITED : Fpdu.IMMEDIATE;
    untagged(sent, opcode, Fpdu.SEND_QUEUE, 0, Fpdu.IMMEDIATE_BYTES, true);
  }

  /**
   * Appends a compare-and-swap of {@code operand} for {@code swap}, or an add of {@code operand}.
   */
  public void atomicRequest(
      Sequences sent, boolean swaps, int id, int key, long address, long operand, long swap) {
    int at = untaggedPayload();
    out.putInt(at, swaps ? Fpdu.COMPARE_AND_SWAP : Fpdu.FETCH_AND_ADD).putInt(at + 4, id);
    out.putInt(at + 8, key).putLong(at + 12, address);
    out.putLong(at + 20, swaps ? swap : operand).putLong(at + 28, swaps ? -1 : 0);
    out.putLong(at + 36, swaps ? operand : 0).putLong(at + 44, -1);
    untagged(sent, Fpdu.ATOMIC_REQUEST, Fpdu.REQUEST_QUEUE, 0, Fpdu.ATOMIC_REQUEST_BYTES, true);
  }

  public void atomicResponse(Sequences sent, int id, long original) {
    out.putInt(untaggedPayload(), id).putLong(untaggedPayload() + 4, original);
    untagged(
        sent,
        Fpdu.ATOMIC_RESPONSE,
        Fpdu.ATOMIC_RESPONSE_QUEUE,
        0,
        Fpdu.ATOMIC_RESPONSE_BYTES,
        true);
  }

  /** Appends a Terminate that quotes {@link FpduParser#offender}, which may be empty. */
  public void terminate(Sequences sent, Terminate cause, byte[] offender) {
    byte[] quote = cause.isOfMpa() ? new byte[0] : offender;
    int quoted =
        (quote.length > 0 ? QUOTES_LENGTH_AND_DDP : 0)
            | (quote.length > Fpdu.UNTAGGED_PAYLOAD ? QUOTES_RDMAP : 0);
    out.putInt(untaggedPayload(), cause.control() | quoted).put(untaggedPayload() + 4, quote);
    untagged(sent, Fpdu.TERMINATE, Fpdu.TERMINATE_QUEUE, 0, 4 + quote.length, true);
  }

  private void tagged(int opcode, int key, long address, int length, boolean last) {
    out.putInt(end + Fpdu.STAG, key).putLong(end + Fpdu.ADDRESS, address);
    seal(Fpdu.TAGGED, opcode, Fpdu.TAGGED_PAYLOAD + length, last);
  }

  private void untagged(
      Sequences sent, int opcode, int queue, int offset, int length, boolean last) {
    number(sent, queue, offset, last);
    seal(0, opcode, Fpdu.UNTAGGED_PAYLOAD + length, last);
  }

  private void number(Sequences sent, int queue, int offset, boolean last) {
    out.putInt(end + Fpdu.STAG, 0).putInt(end + Fpdu.QUEUE, queue);
    out.putInt(end + Fpdu.MSN, sent.next(queue)).putInt(end + Fpdu.OFFSET, offset);
    if (last) {
      sent.advance(queue);
    }
  }

  private void control(int model, int opcode, int bytes, boolean last) {
    int ddp = model | (last ? Fpdu.LAST : 0) | Fpdu.DDP_VERSION;
    out.putInt(end, (bytes - Fpdu.LENGTH_BYTES) << 16 | ddp << 8 | Fpdu.RDMAP_VERSION | opcode);
  }

  private void seal(int model, int opcode, int bytes, boolean last) {
    control(model, opcode, bytes, last);
    out.putInt(end + bytes, 0); // The padding. The CRC overwrites what is too much.
    int trailer = end + Fpdu.padded(bytes);
    out.putInt(trailer, staging.checksum(end, trailer));
    end = trailer + Fpdu.CRC_BYTES;
  }
}
