package io.rrdma.verbs.ibv;

import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.WorkRequest;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;

/** Posts chains to a send queue, a receive queue or a shared one. */
final class ChainPoster {
  /** A kind of queue: what messages call it, what it takes, and the provider's function for it. */
  record Target(String name, Struct request, Field post) {
    static final Target SENDS = of("send queue", Wr.SEND, "post_send", 208);
    static final Target RECEIVES = of("receive queue", Wr.RECEIVE, "post_recv", 216);
    static final Target SHARED = of("shared receive queue", Wr.RECEIVE, "post_srq_recv", 168);

    private static Target of(String name, Struct request, String function, int offset) {
      return new Target(name, request, IbvContext.STRUCT.field("ops." + function, offset, 8));
    }
  }

  /** A longer chain is posted in parts, with one doorbell each. */
  private static final int MAX_CHAIN = 32;

  final Gate gate;
  private final String name;
  private final long queue;
  private final FastCall post;
  private final RequestArray requests;
  private int staged;
  private int posted;

  ChainPoster(IbvContext context, Handle handle, Target target, int depth, int maxSegments) {
    this.name = target.name;
    this.queue = handle.address();
    this.gate = handle.newGate();
    this.post = context.function(target.post);
    requests = new RequestArray(target.request, Math.clamp(depth, 1, MAX_CHAIN), maxSegments, 0);
  }

  void postSends(SendRequest first, SendEncoder encoder) {
    if (first.next() == null && first.segments() == 1 && encoder.isPlainSend(first)) {
      postPlain(first);
    } else {
      postChain(first, encoder);
    }
  }

  /** Most posts are one plain send, which needs none of a chain's bookkeeping. */
  private void postPlain(SendRequest request) {
    gate.enter();
    try {
      long raw = requests.writeAlone(request);
      SendEncoder.encodePlain(request, raw);
      Field.POINTER.set(requests.blame(), 0);
      int error = post.call(queue, raw, requests.blame());
      if (error != 0) {
        throw failure(name, Math.abs(error), Field.POINTER.get(requests.blame()) == 0 ? 1 : 0);
      }
    } finally {
      end();
    }
  }

  private void postChain(SendRequest first, SendEncoder encoder) {
    begin();
    try {
      for (SendRequest request = first; request != null; request = request.next()) {
        RdmaException problem = encoder.problemWith(request);
        long destination = problem == null ? encoder.destinationOf(request.destination()) : 0;
        if (problem != null || destination == SendEncoder.CLOSED) {
          throw refuse(problem != null ? problem : SendEncoder.closedDestination());
        }
        encoder.encode(request, destination, stage(request));
      }
      flush();
    } finally {
      end();
    }
  }

  void postReceives(ReceiveRequest first) {
    begin();
    try {
      for (ReceiveRequest request = first; request != null; request = request.next()) {
        stage(request);
      }
      flush();
    } finally {
      end();
    }
  }

  /** The exception for a provider's refusal. */
  static PostException failure(String queue, int errno, int posted) {
    if (errno == Errno.ENOMEM || errno == Errno.ENOSPC) {
      return new PostException(
          Reason.QUEUE_FULL, "The " + queue + " is full: poll its completions first", posted);
    }
    return at(posted, Errno.failure("post to the " + queue, errno));
  }

  static PostException at(int posted, RdmaException problem) {
    return new PostException(problem.reason(), String.valueOf(problem.getMessage()), posted);
  }

  private void begin() {
    gate.enter();
    staged = 0;
    posted = 0;
  }

  private void end() {
    gate.leave();
    requests.keepAlive();
  }

  private long stage(WorkRequest request) {
    int segments = request.segments();
    if (segments > requests.maxSegments) {
      throw refuse(Arguments.invalid(requests.tooManySegments(segments)));
    }
    if (staged == requests.count) {
      flush();
    }
    return requests.write(staged++, request, segments);
  }

  private void flush() {
    if (staged == 0) {
      return;
    }
    Wr.NEXT.set(requests.at(staged - 1), 0);
    long blame = requests.blame();
    Field.POINTER.set(blame, 0);
    int error = post.call(queue, requests.at(0), blame);
    if (error != 0) {
      // With no request blamed, it was the doorbell that failed, after all of them were queued.
      long refused = Field.POINTER.get(blame);
      throw failure(
          name, Math.abs(error), posted + (refused == 0 ? staged : requests.indexOf(refused)));
    }
    posted += staged;
    staged = 0;
  }

  /** Posts the requests before one that we refuse, and returns the exception for that one. */
  private RdmaException refuse(RdmaException problem) {
    flush();
    return posted == 0 && problem instanceof UnsupportedCapabilityException
        ? problem
        : at(posted, problem);
  }
}
