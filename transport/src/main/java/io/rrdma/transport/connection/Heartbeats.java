package io.rrdma.transport.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;

/**
 * Shows the peer that this loop turns, and notices when the peer's does not. Silence is counted in
 * ticks of the loop's timer, so a pause of this process is never held against the peer.
 */
final class Heartbeats {
  private static final int TICKS_PER_TIMEOUT = 10;
  private static final int BEATS_PER_TIMEOUT = 5;

  /**
   * The peer's last two credits come back only with this end's sends, so those must be as frequent.
   */
  private static final int PAUSED_MUTE_TICKS = TICKS_PER_TIMEOUT / BEATS_PER_TIMEOUT;

  /** A large message that does not grow for this many time-outs is taken to be abandoned. */
  private static final int TIMEOUTS_PER_FRAGMENT = 3;

  /**
   * So many connections beat together. More would hold up a busy one, and drain shared receives.
   */
  private static final int GROUP = 32;

  /** Multiples of the golden ratio spread evenly, however many there are. */
  private static final double SPREAD = 0.6180339887;

  /** Ends a connection whose peer has stopped. */
  interface Alarm {
    void onSilence(int timeoutMs);

    void onViolation(RdmaException what);
  }

  private final Parts parts;
  private final Credits credits;
  private final Runnable speak;
  private final Alarm alarm;
  private final LoopTimer timer;
  private final long tickNs;
  private final long phaseNs;
  private final long maxMuteTicks;
  private int timeoutMs;
  private long maxSilentTicks;
  private long silentTicks;
  private long muteTicks;
  private long receives;
  private long sends;

  Heartbeats(Loop loop, Parts parts, Hello own, Hello peer, Runnable speak, Alarm alarm) {
    this.parts = parts;
    this.speak = speak;
    this.alarm = alarm;
    credits = parts.credits();
    timeoutMs = own.heartbeatTimeoutMs();
    tickNs =
        MILLISECONDS.toNanos(Math.min(timeoutMs, peer.heartbeatTimeoutMs())) / TICKS_PER_TIMEOUT;
    phaseNs =
        (long) (Math.floorDiv(WorkId.index(parts.agenda().owner), GROUP) * SPREAD % 1 * tickNs);
    maxSilentTicks = MILLISECONDS.toNanos(timeoutMs) / tickNs;
    maxMuteTicks = MILLISECONDS.toNanos(peer.heartbeatTimeoutMs()) / BEATS_PER_TIMEOUT / tickNs;
    timer = loop.timer(this::tick);
  }

  /** Each group of connections has its moment in the tick's length, and shares one wake-up. */
  void start() {
    timer.set(tickNs - Math.floorMod(System.nanoTime() - phaseNs, tickNs));
  }

  void allowSilence(Duration timeout) {
    timeoutMs = Math.clamp(MILLISECONDS.convert(timeout), timeoutMs, Integer.MAX_VALUE);
    maxSilentTicks = MILLISECONDS.toNanos(timeoutMs) / tickNs;
  }

  void stop() {
    timer.cancel();
  }

  private void tick() {
    start();
    silentTicks = receives == credits.receives() ? silentTicks + 1 : 1;
    muteTicks = sends == credits.sends() ? muteTicks + 1 : 1;
    receives = credits.receives();
    sends = credits.sends();
    credits.relent();
    if (parts.operations().isEmpty()) {
      parts.link().onTick();
    }
    if (parts.securing() != null) {
      parts.securing().voice.onTick(maxMuteTicks);
    }
    if (silentTicks >= maxSilentTicks) {
      alarm.onSilence(timeoutMs);
    } else if (findsAbandonedMessage()) {
      alarm.onViolation(Frames.violation("it left a large message unfinished"));
    } else if (muteTicks >= (parts.inbound().isBehind() ? PAUSED_MUTE_TICKS : maxMuteTicks)) {
      speak.run();
    }
  }

  /**
   * Fragments wait behind their sender's writes, which may take any time and which we never see.
   */
  private boolean findsAbandonedMessage() {
    return !parts.grants().allowWrites()
        && !parts.inbound().isBehind()
        && parts.reassembler().tick() > TIMEOUTS_PER_FRAGMENT * maxSilentTicks;
  }
}
