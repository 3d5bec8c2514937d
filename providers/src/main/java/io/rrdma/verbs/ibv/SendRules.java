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
final class SendRules {
  /** What {@link #destinationOf} gives for a closed address handle. */
  static final long CLOSED = -1;

  final IbvDevice device;
  final Service service;
  private final int maxInlineBytes;
  private final boolean takesPlainSends;

  SendRules(IbvDevice device, QueuePairConfig config) {
    this.device = device;
    this.service = Service.of(config.type());
    this.maxInlineBytes = config.maxInlineBytes();
    takesPlainSends =
        service != Service.UD && service != Service.XRC_SEND && config.maxSegments() > 0;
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
    if (service == Service.UD
        && !(operation == Operation.SEND
            && request.destination() instanceof IbvAddressHandle handle
            && handle.device.equals(device))) {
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

  /** A datagram's {@code ibv_ah}, which is good inside the send gate. 0 for other types. */
  long destinationOf(@Nullable AddressHandle destination) {
    if (service != Service.UD) {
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
    if (service == Service.UD) {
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
    if (service == Service.XRC_SEND) {
      SendWr.XRC_QUEUE.set(raw, request.remoteQueue());
    }
  }

  static long bytes(SendRequest request) {
    long total = 0;
    for (int i = 0; i < request.segments(); i++) {
      total += request.length(i);
    }
    return total;
  }

  private @Nullable RdmaException problemWithFetch(SendRequest request) {
    if (!service.sendsReliably()) {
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
    return device.declares(capability)
        ? null
        : new UnsupportedCapabilityException(device.name(), capability);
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
