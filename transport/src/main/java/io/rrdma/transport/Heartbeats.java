package io.rrdma.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rrdma.transport.flow.Reassembler;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;

/**
 * Shows the peer that this loop turns, and notices when the peer's does not. Silence is counted in
 * ticks of the loop's timer, so a pause of this process is never held against the peer.
 */
final class Heartbeats {
  private static final int TICKS_PER_TIMEOUT = 10;
  private static final int BEATS_PER_TIMEOUT = 5;

  /** A large message that does not grow for this many time-outs is taken to be abandoned. */
  private static final int TIMEOUTS_PER_FRAGMENT = 3;

  private final LoopConnection connection;
  private final Reassembler reassembler;
  private final LoopTimer timer;
  private final int timeoutMs;
  private final long tickNs;
  private final long maxSilentTicks;
  private final long maxMuteTicks;
  private long silentTicks;
  private long muteTicks;

  Heartbeats(LoopConnection connection, Reassembler reassembler, int timeoutMs, int peerTimeoutMs) {
    this.connection = connection;
    this.reassembler = reassembler;
    this.timeoutMs = timeoutMs;
    tickNs = MILLISECONDS.toNanos(Math.min(timeoutMs, peerTimeoutMs)) / TICKS_PER_TIMEOUT;
    maxSilentTicks = MILLISECONDS.toNanos(timeoutMs) / tickNs;
    maxMuteTicks = MILLISECONDS.toNanos(peerTimeoutMs) / BEATS_PER_TIMEOUT / tickNs;
    timer = connection.worker.loop.timer(this::tick);
  }

  /** Ticks fall on multiples of their length, so that many connections share one wake-up. */
  void start() {
    timer.set(tickNs - Math.floorMod(System.nanoTime(), tickNs));
  }

  void stop() {
    timer.cancel();
  }

  void onHeard() {
    silentTicks = 0;
  }

  void onSpoke() {
    muteTicks = 0;
  }

  private void tick() {
    start();
    if (++silentTicks >= maxSilentTicks) {
      connection.closing.onSilence(
          new RdmaException(
              RdmaException.Reason.TIMED_OUT,
              "%s was silent for %d ms: it is frozen, blocked or cut off. If it pauses that long, raise heartbeatTimeout"
                  .formatted(connection.remoteAddress(), timeoutMs)));
    } else if (findsAbandonedMessage()) {
      connection.closing.abort(
          Causes.violation(connection.remoteAddress(), "it left a large message unfinished"));
    } else if (++muteTicks >= maxMuteTicks) {
      connection.channel().speak();
    }
  }

  /**
   * Fragments wait behind their sender's writes, which may take any time and which we never see.
   */
  private boolean findsAbandonedMessage() {
    return !connection.grants.allowWrites()
        && reassembler.tick() > TIMEOUTS_PER_FRAGMENT * maxSilentTicks;
  }
}
