package io.rrdma.verbs.ibv;

import io.rrdma.verbs.WorkRequest;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.WorkLayouts.Sge;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Preallocated work requests, each followed by its segments and some spare bytes. */
final class RequestArray {
  /** Room after the last request: siw copies six segments, however many there are. */
  private static final int SLACK_BYTES = 128;

  final int count;
  final int maxSegments;
  private final int headerBytes;
  private final int stride;
  private final MemorySegment memory;
  private final long first;
  private final long blame;

  RequestArray(Struct request, int count, int maxSegments, int spareBytes) {
    this.count = count;
    this.maxSegments = maxSegments;
    headerBytes = request.bytes();
    stride = headerBytes + maxSegments * Sge.STRUCT.bytes() + Math.ceilDiv(spareBytes, 8) * 8;
    memory = RawMemory.allocate((long) count * stride + SLACK_BYTES);
    first = memory.address();
    blame = at(count);
    for (int i = 0; i < count; i++) {
      Wr.SEGMENTS.set(at(i), at(i) + headerBytes);
    }
  }

  /** The address of a request. */
  long at(int index) {
    return first + (long) index * stride;
  }

  /** Room for the pointer to a request that the provider refuses. */
  long blame() {
    return blame;
  }

  int indexOf(long request) {
    return (int) ((request - first) / stride);
  }

  long spareOf(long request) {
    return request + headerBytes + (long) maxSegments * Sge.STRUCT.bytes();
  }

  /** Writes an id and {@code segments} segments, which must fit, and links to the next request. */
  long write(int index, WorkRequest request, int segments) {
    long raw = at(index);
    Wr.ID.set(raw, request.id());
    Wr.NEXT.set(raw, raw + stride);
    Wr.SEGMENT_COUNT.set(raw, segments);
    long segment = raw + headerBytes;
    if (segments == 1) {
      writeSegment(segment, request, 0);
    } else {
      for (int i = 0; i < segments; i++, segment += Sge.STRUCT.bytes()) {
        writeSegment(segment, request, i);
      }
    }
    return raw;
  }

  /** Writes a request of one segment as a whole chain. */
  long writeAlone(WorkRequest request) {
    long raw = first;
    Wr.ID.set(raw, request.id());
    Wr.NEXT.set(raw, 0);
    Wr.SEGMENT_COUNT.set(raw, 1);
    writeSegment(raw + headerBytes, request, 0);
    return raw;
  }

  private static void writeSegment(long segment, WorkRequest request, int index) {
    Sge.ADDRESS.set(segment, request.address(index));
    Sge.LENGTH.set(segment, request.length(index));
    Sge.KEY.set(segment, request.localKey(index));
  }

  String tooManySegments(int segments) {
    return "A request has " + segments + " segments: raise maxSegments from " + maxSegments;
  }

  /** Keeps the memory from being collected before this point. */
  @SuppressWarnings("ReachabilityFenceUsage") // Callers have this in a finally block.
  void keepAlive() {
    Reference.reachabilityFence(memory);
  }
}
