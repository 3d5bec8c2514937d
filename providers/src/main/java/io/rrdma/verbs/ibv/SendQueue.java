package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SendRequest.Operation;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.ibv.WorkLayouts.SendWr;

/** Writes send requests as {@code ibv_send_wr}, and checks what some providers do not. */
final class SendQueue {
  private final IbvDevice device;
  private final WorkQueue queue;
  private final int maxInlineBytes;

  SendQueue(IbvDevice device, WorkQueue queue, int maxInlineBytes) {
    this.device = device;
    this.queue = queue;
    this.maxInlineBytes = maxInlineBytes;
  }

  void post(SendRequest first) {
    queue.begin();
    try {
      for (SendRequest request = first; request != null; request = request.next()) {
        check(request);
        encode(request, queue.stage(request));
      }
      queue.flush();
    } finally {
      queue.end();
    }
  }

  private void check(SendRequest request) {
    Operation operation = request.operation();
    if (operation != Operation.SEND && operation != Operation.WRITE) {
      checkFetch(request);
    } else if (request.isInline() && bytes(request) > maxInlineBytes) {
      throw queue.refuse(
          Reason.INVALID_ARGUMENT,
          "%d bytes do not fit inline, where the queue pair takes %d"
              .formatted(bytes(request), maxInlineBytes));
    } else if (request.hasImmediate()) {
      require(Capability.IMMEDIATE_DATA);
    }
  }

  private void checkFetch(SendRequest request) {
    if (request.isInline() || request.hasImmediate()) {
      throw queue.refuse(
          Reason.INVALID_ARGUMENT, "Only a send or a write can be inline or carry immediate data");
    }
    if (request.operation() != Operation.READ) {
      require(Capability.ATOMICS);
      if (request.segments() != 1 || request.length(0) != Long.BYTES) {
        throw queue.refuse(Reason.INVALID_ARGUMENT, "An atomic takes one segment of 8 bytes");
      }
    }
  }

  private void require(Capability capability) {
    if (!device.supports(capability)) {
      var refusal = new UnsupportedCapabilityException(device.name(), capability);
      PostException inChain = queue.refuse(refusal.reason(), String.valueOf(refusal.getMessage()));
      throw inChain.posted() == 0 ? refusal : inChain;
    }
  }

  private static void encode(SendRequest request, long raw) {
    SendWr.OPCODE.set(raw, opcode(request));
    SendWr.FLAGS.set(raw, flags(request));
    if (request.hasImmediate()) {
      SendWr.IMMEDIATE.setBigEndian(raw, request.immediateData());
    }
    Operation operation = request.operation();
    if (operation == Operation.WRITE || operation == Operation.READ) {
      SendWr.REMOTE_ADDRESS.set(raw, request.remoteAddress());
      SendWr.REMOTE_KEY.set(raw, request.remoteKey());
    } else if (operation != Operation.SEND) {
      SendWr.ATOMIC_ADDRESS.set(raw, request.remoteAddress());
      SendWr.ATOMIC_OPERAND.set(raw, request.operand());
      SendWr.ATOMIC_SWAP.set(raw, request.swap());
      SendWr.ATOMIC_KEY.set(raw, request.remoteKey());
    }
  }

  private static int opcode(SendRequest request) {
    return switch (request.operation()) {
      case SEND -> request.hasImmediate() ? SendWr.SEND_IMMEDIATE : SendWr.SEND;
      case WRITE -> request.hasImmediate() ? SendWr.WRITE_IMMEDIATE : SendWr.WRITE;
      case READ -> SendWr.READ;
      case COMPARE_AND_SWAP -> SendWr.COMPARE_AND_SWAP;
      case FETCH_AND_ADD -> SendWr.FETCH_AND_ADD;
    };
  }

  private static int flags(SendRequest request) {
    return (request.isSignalled() ? SendWr.SIGNALED : 0)
        | (request.isInline() ? SendWr.INLINE : 0)
        | (request.isFenced() ? SendWr.FENCE : 0)
        | (request.isSolicited() ? SendWr.SOLICITED : 0);
  }

  private static long bytes(SendRequest request) {
    long total = 0;
    for (int i = 0; i < request.segments(); i++) {
      total += request.length(i);
    }
    return total;
  }
}
