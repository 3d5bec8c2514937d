package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.WideBuffers;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;

/** Uses the wide receives that the peer has posted, and gives them up after a second of quiet. */
public final class PeerWindow {
  private static final long TICK_NS = 1_000_000_000;

  /**
   * With iWARP's framing, this fills the largest packet that Linux hands to Ethernet: 45 segments
   * of 1,448 bytes. A little more would cost each write one more pass through TCP, on loopback too.
   */
  private static final int FULL_SEND_BYTES = 65_136;

  private enum Stage {
    NARROW,
    /** The peer's earlier receives, which are not wide, must be used up first. */
    WIDENING,
    WIDE,
    /** The peer has not yet said that it posts no more wide receives. */
    GIVING_UP
  }

  private final WideBuffers buffers;
  private final Credits credits;
  private final SendQueue queue;
  private final Runnable speak;
  private final LoopTimer timer;
  private final int narrowWindow;
  private final long narrowBytes;
  private final int wideBytes;
  private Stage stage = Stage.NARROW;
  private int wide;

  /** The count of sends at which the peer's receives of the earlier kind are used up. */
  private long changedAt;

  private long bytesAtTick;

  public PeerWindow(
      WideBuffers buffers,
      Credits credits,
      SendQueue queue,
      Hello peer,
      int sendBytes,
      Runnable speak,
      Loop loop) {
    this.buffers = buffers;
    this.credits = credits;
    this.queue = queue;
    this.speak = speak;
    timer = loop.timer(this::tick);
    narrowWindow = peer.window();
    narrowBytes = (long) narrowWindow * queue.narrowBytes();
    wideBytes = Math.clamp(FULL_SEND_BYTES, sendBytes, peer.wideBytes(sendBytes));
  }

  /**
   * At a turn's end. Returns whether an empty send should use up a wide receive, and so free it.
   */
  public boolean advance() {
    int heard = credits.peerWide();
    if (heard > 0 && stage == Stage.NARROW) {
      stage = Stage.WIDENING;
      changedAt = credits.sends() + narrowWindow;
      timer.set(TICK_NS);
    } else if (heard == 0 && stage == Stage.GIVING_UP) {
      stage = Stage.NARROW;
      changedAt = credits.sends() + wide;
      credits.giveUpWide(false);
    } else if (stage == Stage.WIDENING
        ? credits.sends() >= changedAt
        : stage == Stage.WIDE && heard > wide) {
      stage = Stage.WIDE;
      buffers.growTo(heard, wideBytes);
    }
    wide = heard > 0 ? heard : wide;
    return stage == Stage.NARROW && credits.sends() < changedAt;
  }

  public void close() {
    timer.cancel();
  }

  private void tick() {
    boolean quiet = queue.sentBytes() - bytesAtTick < narrowBytes && !queue.hasUnposted();
    bytesAtTick = queue.sentBytes();
    if (quiet) {
      stage = Stage.GIVING_UP;
      buffers.giveUp();
      credits.giveUpWide(true);
      speak.run();
    } else {
      timer.set(TICK_NS);
      if (stage == Stage.WIDE) {
        buffers.growTo(wide, wideBytes); // The budget may have room by now.
      }
    }
  }
}
