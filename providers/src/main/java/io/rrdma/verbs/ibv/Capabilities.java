package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** What a device can do. Where no attribute tells, the first question is answered by trying. */
final class Capabilities {
  private final IbvDevice device;
  private final Set<Capability> declared;
  private final Map<Capability, Boolean> tried = new ConcurrentHashMap<>();

  Capabilities(IbvDevice device, Set<Capability> declared) {
    this.device = device;
    this.declared = declared;
  }

  boolean has(Capability capability) {
    return declared.contains(capability) || tried.computeIfAbsent(capability, this::probe);
  }

  private boolean probe(Capability capability) {
    try {
      switch (capability) {
        case UNRELIABLE_CONNECTIONS -> tryQueuePair(c -> c.withType(QueuePair.Type.UC));
        case SEND_BATCHES -> tryQueuePair(c -> c.with(QueuePairConfig.Feature.SEND_BATCHES));
        case PARENT_DOMAINS -> {
          try (IbvProtectionDomain domain = IbvProtectionDomain.allocate(device)) {
            ParentDomains.create(domain, ParentDomains.DEFAULT_ALLOCATOR).close();
          }
        }
        case SHORT_DOMAIN_NUMBERS -> Mana.allocateShortDomain(device).close();
        case FASTER_INLINE -> {}
        case PRIVATE_READ_SINKS -> {
          return !device.attributes().iwarp();
        }
        default -> {
          return false;
        }
      }
      return true;
    } catch (RdmaException e) {
      if (e.reason() == Reason.UNSUPPORTED || e.reason() == Reason.INVALID_ARGUMENT) {
        return false;
      }
      throw e;
    }
  }

  private void tryQueuePair(UnaryOperator<QueuePairConfig> change) {
    try (IbvProtectionDomain domain = IbvProtectionDomain.allocate(device);
        CompletionQueue queue = device.createCompletionQueue(2, () -> {})) {
      new IbvQueuePair(domain, change.apply(QueuePairConfig.of(queue, 1, 1))).close();
    }
  }
}
