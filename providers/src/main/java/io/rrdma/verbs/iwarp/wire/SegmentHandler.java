package io.rrdma.verbs.iwarp.wire;

import java.lang.foreign.MemorySegment;

/**
 * Takes the segments of a stream once their CRC, header and order have been checked. A payload is
 * valid until the call returns. A method refuses its segment by throwing a {@link IwarpViolation}.
 */
public interface SegmentHandler {
  /** Part of a Send, which follows the parts before it without a gap. */
  void onSend(MemorySegment from, int at, int length, int offset, boolean last, boolean solicited);

  void onWrite(MemorySegment from, int at, int length, int key, long address, boolean last);

  void onReadRequest(int sinkKey, long sinkAddress, long length, int key, long address);

  void onReadResponse(MemorySegment from, int at, int length, int key, long address, boolean last);

  void onImmediate(long data, boolean solicited);

  /** A compare-and-swap of {@code operand} for {@code swap}, or an add of {@code operand}. */
  void onAtomicRequest(boolean swaps, int id, int key, long address, long operand, long swap);

  void onAtomicResponse(int id, long original);

  /** The peer ends the stream. Nothing follows. */
  void onTerminate(Terminate cause);
}
