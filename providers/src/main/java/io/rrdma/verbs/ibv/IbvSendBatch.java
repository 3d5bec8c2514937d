package io.rrdma.verbs.ibv;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ibv.WorkLayouts.SendWr;
import io.rrdma.verbs.ibv.WorkLayouts.Sge;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import org.jspecify.annotations.Nullable;

/**
 * A batch for {@code ibv_wr_*}. The provider holds a spin lock from its start to its end, so the
 * requests are collected here, and handed over only when no application code can come between.
 */
final class IbvSendBatch implements SendBatch {

  private final Gate gate;
  private final SendEncoder encoder;
  private final WrCalls calls;
  private final RequestArray requests;
  private final @Nullable AddressHandle[] destinations;
  private final int maxInlineBytes;
  private boolean open;
  private int count;
  private @Nullable RdmaException problem;

  IbvSendBatch(long queuePair, Gate gate, SendEncoder encoder, QueuePairConfig config) {
    this.gate = gate;
    this.encoder = encoder;
    calls = new WrCalls(queuePair, encoder.kind);
    maxInlineBytes = config.maxInlineBytes();
    requests = new RequestArray(Wr.SEND, config.sendDepth(), config.maxSegments(), maxInlineBytes);
    destinations = new AddressHandle[config.sendDepth()];
  }

  boolean isOpen() {
    return open;
  }

  SendBatch start() {
    gate.enter();
    open = true;
    count = 0;
    problem = null;
    gate.leave();
    return this;
  }

  @Override
  public SendBatch add(SendRequest request) {
    gate.enter();
    try {
      checkOpen();
      if (problem == null) {
        problem = problemWith(request);
      }
      if (problem == null) {
        collect(request);
      }
      return this;
    } finally {
      leave();
    }
  }

  @Override
  public void complete() {
    gate.enter();
    try {
      checkOpen();
      open = false;
      for (int i = 0; i < count && problem == null && encoder.kind == QueuePairKind.UD; i++) {
        long destination = encoder.destinationOf(destinations[i]);
        SendWr.UD_DESTINATION.set(requests.at(i), destination);
        problem = destination == SendEncoder.CLOSED ? SendEncoder.closedDestination() : null;
      }
      if (problem != null) {
        throw ChainPoster.at(0, problem);
      }
      int error = count == 0 ? 0 : calls.post(requests, count);
      if (error != 0) {
        throw ChainPoster.failure("send queue", Math.abs(error), 0);
      }
    } finally {
      leave();
    }
  }

  @Override
  public void abort() {
    open = false;
  }

  private void collect(SendRequest request) {
    int segments = Math.min(request.segments(), requests.maxSegments);
    long raw = requests.write(count, request, segments);
    encoder.encode(request, 0, raw);
    destinations[count] = request.destination();
    if (request.isInline()) {
      // The application's bytes are free once this returns, so they are gathered now.
      long start = requests.spareOf(raw);
      int length = 0;
      for (int i = 0; i < segments; i++) {
        int part = Math.min(request.length(i), maxInlineBytes - length);
        Field.copy(request.address(i), start + length, part);
        length += part;
      }
      Sge.ADDRESS.set(Wr.SEGMENTS.get(raw), start);
      Sge.LENGTH.set(Wr.SEGMENTS.get(raw), length);
    }
    count++;
  }

  private @Nullable RdmaException problemWith(SendRequest request) {
    if (count == requests.count) {
      return new RdmaException(
          Reason.QUEUE_FULL, "A batch is longer than the send queue: split it");
    }
    if (request.segments() > requests.maxSegments) {
      return Arguments.invalid(requests.tooManySegments(request.segments()));
    }
    return encoder.problemInBatch(request);
  }

  private void checkOpen() {
    if (!open) {
      throw new RdmaException(Reason.INVALID_STATE, "The batch has ended: start another");
    }
  }

  private void leave() {
    gate.leave();
    requests.keepAlive();
  }
}
