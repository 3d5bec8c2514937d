package io.rrdma.verbs.ibv;

import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.WorkRequest;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.WorkLayouts.Sge;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** The preallocated requests of a send or receive queue, and the call that posts them. */
final class WorkQueue {
  /** A longer chain is posted in parts, with one doorbell each. */
  private static final int MAX_CHAIN = 32;

  /** Room after the last request: siw copies six segments, however many there are. */
  private static final int SLACK_BYTES = 128;

  private final String name;
  private final long queue;
  private final Gate gate;
  private final FastCall post;
  private final int maxSegments;
  private final int stride;
  private final int room;
  private final MemorySegment memory;
  private final long first;
  private int staged;
  private int posted;

  WorkQueue(String name, Handle handle, long post, Struct request, int depth, int maxSegments) {
    this.name = name;
    this.queue = handle.address();
    this.gate = handle.newGate();
    this.post = new FastCall(post);
    this.maxSegments = maxSegments;
    stride = request.bytes() + maxSegments * Sge.STRUCT.bytes();
    room = Math.clamp(depth, 1, MAX_CHAIN);
    memory = Arena.ofAuto().allocate((long) room * stride + SLACK_BYTES, 64);
    first = memory.address();
    for (int i = 0; i < room; i++) {
      Wr.SEGMENTS.set(slot(i), slot(i) + request.bytes());
    }
  }

  /** Starts a chain. {@link #end} must follow. */
  void begin() {
    gate.enter();
    staged = 0;
    posted = 0;
  }

  @SuppressWarnings("ReachabilityFenceUsage") // Callers have this in a finally block.
  void end() {
    gate.leave();
    Reference.reachabilityFence(memory);
  }

  /** Appends a request with its id and segments, and returns it for the rest to be filled in. */
  long stage(WorkRequest request) {
    int segments = request.segments();
    if (segments > maxSegments) {
      throw refuse(
          Reason.INVALID_ARGUMENT,
          "A request has %d segments, but the %s takes %d: ask for more when creating it"
              .formatted(segments, name, maxSegments));
    }
    if (staged == room) {
      flush();
    }
    long raw = slot(staged++);
    Wr.ID.set(raw, request.id());
    Wr.NEXT.set(raw, raw + stride);
    Wr.SEGMENT_COUNT.set(raw, segments);
    long segment = Wr.SEGMENTS.get(raw);
    for (int i = 0; i < segments; i++, segment += Sge.STRUCT.bytes()) {
      Sge.ADDRESS.set(segment, request.address(i));
      Sge.LENGTH.set(segment, request.length(i));
      Sge.KEY.set(segment, request.localKey(i));
    }
    return raw;
  }

  /** Posts what is staged. */
  void flush() {
    if (staged == 0) {
      return;
    }
    Wr.NEXT.set(slot(staged - 1), 0);
    long refused = slot(room);
    Field.POINTER.set(refused, 0);
    int error = post.call(queue, first, refused);
    if (error != 0) {
      throw failure(Math.abs(error), Field.POINTER.get(refused));
    }
    posted += staged;
    staged = 0;
  }

  /** Posts the requests before one that we refuse, and returns the exception for that one. */
  PostException refuse(Reason reason, String message) {
    flush();
    return new PostException(reason, message, posted);
  }

  private PostException failure(int errno, long refused) {
    // With no request blamed, it was the doorbell that failed, after all of them were queued.
    int accepted = posted + (refused == 0 ? staged : (int) ((refused - first) / stride));
    if (errno == Errno.ENOMEM) {
      return new PostException(
          Reason.QUEUE_FULL, "The " + name + " is full: poll its completions first", accepted);
    }
    RdmaException cause = Errno.failure("post to the " + name, errno);
    return new PostException(cause.reason(), String.valueOf(cause.getMessage()), accepted);
  }

  private long slot(int index) {
    return first + (long) index * stride;
  }
}
