package io.rrdma.verbs.iwarp.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Writes each segment down as a line, so that streams can be compared. */
public final class Transcript implements SegmentHandler {
  public final List<String> lines = new ArrayList<>();

  /** Parses the whole FPDUs at the start of {@code stream}. */
  public static List<String> of(byte[] stream) {
    Staging staging = new Staging(stream.length);
    staging.bytes.put(0, stream);
    FpduParser parser = new FpduParser(new Sequences());
    Transcript transcript = new Transcript();
    for (int at = 0, size = 1; size > 0; at += size) {
      size = parser.parse(staging, at, stream.length, transcript);
    }
    return transcript.lines;
  }

  @Override
  public void onSend(
      MemorySegment from, int at, int length, int offset, boolean last, boolean solicited) {
    add("send", offset, last, solicited, hex(from, at, length));
  }

  @Override
  public void onWrite(MemorySegment from, int at, int length, int key, long address, boolean last) {
    add("write", key, address, last, hex(from, at, length));
  }

  @Override
  public void onReadRequest(int sinkKey, long sinkAddress, long length, int key, long address) {
    add("read", sinkKey, sinkAddress, length, key, address);
  }

  @Override
  public void onReadResponse(
      MemorySegment from, int at, int length, int key, long address, boolean last) {
    add("response", key, address, last, hex(from, at, length));
  }

  @Override
  public void onImmediate(long data, boolean solicited) {
    add("immediate", data, solicited);
  }

  @Override
  public void onAtomicRequest(
      boolean swaps, int id, int key, long address, long operand, long swap) {
    add("atomic", swaps, id, key, address, operand, swap);
  }

  @Override
  public void onAtomicResponse(int id, long original) {
    add("original", id, original);
  }

  @Override
  public void onTerminate(Terminate cause) {
    add("terminate", cause);
  }

  private void add(Object... words) {
    lines.add(String.join(" ", List.of(words).stream().map(String::valueOf).toList()).strip());
  }

  private static String hex(MemorySegment from, int at, int length) {
    return HexFormat.of().formatHex(from.asSlice(at, length).toArray(JAVA_BYTE));
  }
}
