package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.engine.SharedRing;
import org.jspecify.annotations.Nullable;

/**
 * The way from one queue pair to its peer. The core may call it from inside an {@link SoftInlet}
 * method, to answer a read. From inside these methods a link may call {@link
 * QueuePairContext#fail}, from {@link #flush} also {@link QueuePairContext#onSourceReturned}, and
 * nothing else of the core.
 */
public interface SoftLink {
  /** A shared ring as the core sees it. */
  interface LentRing extends SharedRing {
    /** The queue pair is reset or destroyed: takes back whatever it has not posted or released. */
    void recall();
  }

  /**
   * Takes as much of a message as there is room for, with {@link SoftMessage#take}. A message that
   * is left unfinished is offered again before any other, once the link has called {@link
   * QueuePairContext#resume}.
   *
   * @return whether the link now has all of it, which completes a send or a write that it has not
   *     {@linkplain SoftMessage#borrow borrowed}
   */
  boolean send(SoftMessage message);

  /** Whether the memory that a read names can be reached without the peer's help. */
  default boolean canReadDirectly(SoftMessage read) {
    return false;
  }

  /**
   * Does such a read with {@link SoftMessage#fill}, once no earlier read or atomic is outstanding.
   *
   * @return false if the peer must serve it after all
   */
  default boolean readDirectly(SoftMessage read) {
    return false;
  }

  /** Ends a run of sends, such as a chain: the moment for one system call or one wake-up. */
  void flush();

  /** Lends the queue pair the ring that {@link Fabric#sharesRing} has promised. */
  default LentRing lend(SharedRing.Terms terms, SoftCompletionQueue arrivals) {
    throw new UnsupportedOperationException("This link has no ring");
  }

  /** Whether this connection has a capability that its device has. */
  default boolean supports(Capability capability) {
    return true;
  }

  /**
   * The last call: the queue pair failed, or was reset or destroyed, perhaps in mid-message.
   *
   * @param fault what this end found wrong, which the peer should be told; null if the application
   *     or the link itself ended the queue pair
   */
  void stop(@Nullable SoftFault fault);
}
