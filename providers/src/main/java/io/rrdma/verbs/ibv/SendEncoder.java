package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.invalid;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SendRequest.Operation;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.ibv.WorkLayouts.SendWr;
import org.jspecify.annotations.Nullable;

/** Checks a send request, since not every provider does, and writes it as {@code ibv_send_wr}. */
final class SendEncoder {
  /** What {@link #destinationOf} gives for a closed address handle. */
  static final long CLOSED = -1;

  private static final int RXE_VENDOR = 0xffffff;

  final QueuePairKind kind;
  private final IbvContext context;
  private final int maxInlineBytes;
  private final boolean takesPlainSends;

  SendEncoder(IbvContext context, QueuePairConfig config) {
    this.context = context;
    this.kind = QueuePairKind.of(config.type());
    this.maxInlineBytes = config.maxInlineBytes();
    takesPlainSends =
        kind != QueuePairKind.UD && kind != QueuePairKind.XRC_SEND && config.maxSegments() > 0;
  }

  /** Whether a request of one segment is valid, and needs only {@link #encodePlain}. */
  boolean isPlainSend(SendRequest request) {
    return request.operation() == Operation.SEND
        && !request.hasImmediate()
        && takesPlainSends
        && !(request.isInline() && request.length(0) > maxInlineBytes);
  }

  static void encodePlain(SendRequest request, long raw) {
    SendWr.OPCODE.set(raw, SendWr.SEND);
    SendWr.FLAGS.set(raw, flags(request));
  }

  @Nullable RdmaException problemWith(SendRequest request) {
    Operation operation = request.operation();
    if (kind == QueuePairKind.UD
        && !(operation == Operation.SEND
            && request.destination() instanceof IbvAddressHandle handle
            && handle.context.equals(context))) {
      return invalid("A UD queue pair takes only sends to an address handle of its device");
    }
    if (operation != Operation.SEND && operation != Operation.WRITE) {
      return problemWithFetch(request);
    }
    if (request.isInline() && bytes(request) > maxInlineBytes) {
      return invalid(
          bytes(request) + " bytes do not fit inline: raise maxInlineBytes from " + maxInlineBytes);
    }
    return request.hasImmediate() ? lack(Capability.IMMEDIATE_DATA) : null;
  }

  @Nullable RdmaException problemInBatch(SendRequest request) {
    // rxe's wr_set_sge_list takes every segment for as long as the first, and sends wrong bytes.
    if (request.segments() > 1
        && !request.isInline()
        && bytes(request) != (long) request.segments() * request.length(0)
        && context.attributes().vendorId() == RXE_VENDOR) {
      return new RdmaException(
          RdmaException.Reason.UNSUPPORTED,
          "Soft-RoCE cannot batch segments of unequal length: use post");
    }
    return problemWith(request);
  }

  /** A datagram's {@code ibv_ah}, which is good inside the send gate. 0 for other types. */
  long destinationOf(@Nullable AddressHandle destination) {
    if (kind != QueuePairKind.UD) {
      return 0;
    }
    long address = destination instanceof IbvAddressHandle own ? own.address() : 0;
    return address == 0 ? CLOSED : address;
  }

  static RdmaException closedDestination() {
    return new RdmaException(RdmaException.Reason.CLOSED, "The address handle is closed");
  }

  void encode(SendRequest request, long destination, long raw) {
    SendWr.OPCODE.set(raw, opcode(request));
    SendWr.FLAGS.set(raw, flags(request));
    if (request.hasImmediate()) {
      SendWr.IMMEDIATE.setBigEndian(raw, request.immediate());
    }
    Operation operation = request.operation();
    if (kind == QueuePairKind.UD) {
      SendWr.UD_DESTINATION.set(raw, destination);
      SendWr.UD_QUEUE_PAIR.set(raw, request.remoteQueue());
      SendWr.UD_KEY.set(raw, request.queueKey());
    } else if (operation == Operation.WRITE || operation == Operation.READ) {
      SendWr.REMOTE_ADDRESS.set(raw, request.remoteAddress());
      SendWr.REMOTE_KEY.set(raw, request.remoteKey());
    } else if (operation != Operation.SEND) {
      SendWr.ATOMIC_ADDRESS.set(raw, request.remoteAddress());
      SendWr.ATOMIC_OPERAND.set(raw, request.operand());
      SendWr.ATOMIC_SWAP.set(raw, request.swap());
      SendWr.ATOMIC_KEY.set(raw, request.remoteKey());
    }
    if (kind == QueuePairKind.XRC_SEND) {
      SendWr.XRC_QUEUE.set(raw, request.remoteQueue());
    }
  }

  private static long bytes(SendRequest request) {
    long total = 0;
    for (int i = 0; i < request.segments(); i++) {
      total += request.length(i);
    }
    return total;
  }

  private @Nullable RdmaException problemWithFetch(SendRequest request) {
    if (!kind.sendsReliably()) {
      return invalid("Reads and atomics need an RC or XRC_SEND queue pair");
    }
    if (request.isInline() || request.hasImmediate()) {
      return invalid("Only sends and writes can be inline or carry immediate data");
    }
    if (request.operation() == Operation.READ) {
      return null;
    }
    RdmaException lack = lack(Capability.ATOMICS);
    return lack == null && (request.segments() != 1 || request.length(0) != Long.BYTES)
        ? invalid("An atomic needs one segment of 8 bytes")
        : lack;
  }

  private @Nullable RdmaException lack(Capability capability) {
    return context.declares(capability)
        ? null
        : new UnsupportedCapabilityException(context.toString(), capability);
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
}
