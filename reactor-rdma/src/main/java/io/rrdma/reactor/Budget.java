package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Backlog;
import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The heap that one session's backlogs take. At half the limit its sources pause, and at the limit
 * its calls fail. One large backlog does not count against the peer, so that a message of any
 * allowed size can wait its turn. The requests of open calls, which their handlers may still hold,
 * have the same limits and are counted apart. For the loop's thread.
 */
final class Budget {
  /** A request up to this size takes about as much as its call, and calls have a limit. */
  private static final int SMALL_BYTES = 256;

  private final Limits limits;
  private final long half;
  private long charged;
  private long requestBytes;
  private @Nullable Backlog exempt;

  Budget(Limits limits) {
    this.limits = limits;
    half = limits.bufferedBytesPerPeer / 2;
  }

  boolean isTight() {
    return charged >= half;
  }

  /** What sources may still deliver after they were paused. Buffers grow by half, hence not all. */
  long slack() {
    return half / 2;
  }

  long charged() {
    return charged;
  }

  static boolean isSmall(int requestBytes) {
    return requestBytes <= SMALL_BYTES;
  }

  void addRequestBytes(int change) {
    if (change != 0) {
      requestBytes += change;
      limits.requestBytes.addAndGet(change);
    }
  }

  /** The limit that a new call with a request of this size runs into, if any. */
  @Nullable RdmaException refusal(int bytes) {
    if (!isSmall(bytes)) {
      if (requestBytes >= limits.bufferedBytesPerPeer) {
        return limits.reached(
            EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, "make fewer large calls at once");
      }
      if (limits.requestBytes.get() >= limits.bufferedBytes) {
        return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES, "try again later");
      }
    }
    return refusal();
  }

  /** The limit that is reached, if one is. */
  @Nullable RdmaException refusal() {
    if (charged >= limits.bufferedBytesPerPeer) {
      return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, "take replies faster");
    }
    if (limits.buffered.get() >= limits.bufferedBytes) {
      return limits.reached(EndpointSettings.MAX_BUFFERED_BYTES, "try again later");
    }
    return null;
  }

  @SuppressWarnings("ReferenceEquality")
  void resize(Backlog backlog, int before, int after) {
    limits.buffered.addAndGet((long) after - before);
    if (backlog == exempt) {
      exempt = null;
      charged += after;
    } else if (before == 0 && exempt == null && after > slack()) {
      exempt = backlog;
    } else {
      charged += (long) after - before;
    }
  }
}
