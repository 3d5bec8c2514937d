package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueuePairConfig.Feature;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ibv.QueuePairCreation.Created;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Finds out by trying what a device's attributes do not tell, or promise wrongly. */
final class Trials {
  /** No work request has room for this much. */
  private static final int ABSURD_INLINE_BYTES = Short.MAX_VALUE;

  private static final int MODEST_INLINE_BYTES = 16;

  private final IbvContext context;
  private final Map<Capability, Boolean> known = new ConcurrentHashMap<>();

  Trials(IbvContext context) {
    this.context = context;
  }

  /** Two threads may both try, so that no question waits for the answer to another. */
  boolean supports(Capability capability) {
    Boolean answer = known.get(capability);
    if (answer == null) {
      answer = attempt(capability);
      known.put(capability, answer);
    }
    return answer;
  }

  private boolean attempt(Capability capability) {
    boolean iwarp = context.attributes().iwarp();
    try {
      return switch (capability) {
        case UNRELIABLE_CONNECTIONS -> makes(c -> c.withType(QueuePair.Type.UC), _ -> true);
        case SEND_BATCHES -> makes(c -> c.with(Feature.SEND_BATCHES), _ -> true);
        // The kernel may have datagrams for its own use alone.
        case DATAGRAMS ->
            context.declares(capability) && makes(c -> c.withType(QueuePair.Type.UD), _ -> true);
        case MULTICAST -> context.declares(capability) && supports(Capability.DATAGRAMS);
        case SOLICITED_EVENTS -> !iwarp && armsForSolicited();
        case FASTER_INLINE -> sendsInline();
        case PARENT_DOMAINS -> makesParentDomain();
        case SHORT_DOMAIN_NUMBERS -> {
          Mana.allocateShortDomain(context).close();
          yield true;
        }
        case PRIVATE_READ_SINKS -> !iwarp;
        default -> context.declares(capability);
      };
    } catch (RdmaException e) {
      if (e.reason() == Reason.UNSUPPORTED || e.reason() == Reason.INVALID_ARGUMENT) {
        return false;
      }
      throw e;
    }
  }

  /**
   * The granted size is the asked one unless the provider changes it, so one that ignores the flag
   * grants any. It would then read the buffer later, by its key. Only a provider is believed that
   * has a limit, and that can report on its queue pairs.
   */
  private boolean sendsInline() {
    return makes(
            c -> c.withMaxInlineBytes(MODEST_INLINE_BYTES),
            made -> made.granted().maxInlineBytes() > 0 && made.control().answersQueries())
        && limitsInline();
  }

  private boolean limitsInline() {
    try {
      return makes(
          c -> c.withMaxInlineBytes(ABSURD_INLINE_BYTES),
          made -> made.granted().maxInlineBytes() < ABSURD_INLINE_BYTES);
    } catch (RdmaException _) {
      return true;
    }
  }

  private boolean armsForSolicited() {
    try (CompletionQueue queue = context.device.createCompletionQueue(2, () -> {})) {
      queue.arm(true);
      return true;
    }
  }

  private boolean makesParentDomain() {
    try (IbvProtectionDomain domain = IbvProtectionDomain.allocate(context)) {
      ParentDomains.create(domain, ParentDomains.DEFAULT_ALLOCATOR).close();
      return true;
    }
  }

  private boolean makes(UnaryOperator<QueuePairConfig> change, Predicate<Created> check) {
    try (IbvProtectionDomain domain = IbvProtectionDomain.allocate(context);
        CompletionQueue queue = context.device.createCompletionQueue(2, () -> {})) {
      QueuePairConfig config = change.apply(QueuePairConfig.of(queue, 1, 1));
      Created made = new QueuePairCreation(context, domain.handle, config).run();
      try (var _ = made.control()) {

        return check.test(made);
      }
    }
  }
}
