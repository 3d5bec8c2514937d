package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SendRequest.Operation;
import io.rrdma.verbs.UnsupportedCapabilityException;
import java.util.function.Predicate;

/** What a post refuses. Keys and bounds are not among it: they fail the request later. */
final class SoftSendRules {
  private final String deviceName;
  private final QueuePairConfig config;
  private final DomainScope scope;
  private final Predicate<Capability> supported;

  SoftSendRules(
      String deviceName,
      QueuePairConfig config,
      DomainScope scope,
      Predicate<Capability> supported) {
    this.deviceName = deviceName;
    this.config = config;
    this.scope = scope;
    this.supported = supported;
  }

  /** Checks a request, of which {@code position} came before it, and lists its segments. */
  void check(SendRequest request, Segments segments, boolean mayRead, int position) {
    int most = config.maxSegments();
    if (request.segments() > most) {
      throw invalid(
          "A request has " + request.segments() + " segments: raise maxSegments from " + most,
          position);
    }
    segments.clear();
    for (int i = 0; i < request.segments(); i++) {
      segments.add(request.address(i), request.length(i), request.localKey(i));
    }
    long length = segments.total();
    if (length > SoftLimits.MAX_MESSAGE_BYTES) {
      throw invalid(
          "A request of " + length + " bytes exceeds maxMessageBytes: split it", position);
    }
    Operation operation = request.operation();
    checkType(request, length, position);
    if (operation == Operation.SEND || operation == Operation.WRITE) {
      if (request.hasImmediate()) {
        require(Capability.IMMEDIATE_DATA, position);
      }
      if (request.isInline() && length > config.maxInlineBytes()) {
        throw invalid(
            length
                + " bytes do not fit inline: raise maxInlineBytes from "
                + config.maxInlineBytes(),
            position);
      } else if (request.isInline() && !segments.allowed(scope, 0)) {
        throw invalid("An inline segment is not registered under its key", position);
      }
      return;
    }
    if (operation != Operation.READ) {
      require(Capability.ATOMICS, position);
      if (request.segments() != 1 || length != Long.BYTES) {
        throw invalid("An atomic needs one segment of 8 bytes", position);
      }
    }
    if (request.isInline() || request.hasImmediate()) {
      throw invalid("Only sends and writes can be inline or carry immediate data", position);
    } else if (!mayRead) {
      throw invalid("Reads and atomics need an initiator depth of at least 1", position);
    }
  }

  private void checkType(SendRequest request, long length, int position) {
    Operation operation = request.operation();
    switch (config.type()) {
      case RC -> {}
      case UC -> {
        if (operation != Operation.SEND && operation != Operation.WRITE) {
          throw invalid("A UC queue pair has only sends and writes: use RC", position);
        }
      }
      case UD -> {
        if (operation != Operation.SEND || length > SoftLimits.MTU) {
          throw invalid(
              "A UD queue pair has only sends of up to " + SoftLimits.MTU + " bytes", position);
        } else if (!(request.destination() instanceof SoftAddressHandle handle
            && handle.serves(scope))) {
          throw invalid(
              "A datagram needs an open address handle of its protection domain", position);
        }
      }
      case XRC_SEND -> {
        if (request.remoteQueue() == 0) {
          throw invalid(
              "An XRC request needs a shared queue's number: call toSharedQueue", position);
        }
      }
    }
  }

  private void require(Capability capability, int position) {
    if (!supported.test(capability)) {
      var refusal = new UnsupportedCapabilityException(deviceName, capability);
      if (position == 0) {
        throw refusal;
      }
      throw new PostException(Reason.UNSUPPORTED, String.valueOf(refusal.getMessage()), position);
    }
  }

  private static PostException invalid(String problem, int position) {
    return new PostException(Reason.INVALID_ARGUMENT, problem, position);
  }
}
