package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.frame.SendHeader;
import io.rrdma.transport.link.Receives;

/**
 * Fits what this end promises to the peer's traffic. Under steady pressure it posts wide receives.
 * It posts more of them while it idles before sends that have waited for its credits. While it
 * never does it posts fewer, since a queue only delays small messages. It goes back to its own
 * buffers when the peer gives the wide ones up.
 */
public final class OwnWindow {
  /** So many windows of full sends, or so many sends that have waited, are steady pressure. */
  private static final int STEADY = 4;

  // The parts of the time, spent idle, above which the window doubles, grows, or at least stays.
  private static final int DOUBLES_ABOVE = 4;
  private static final int GROWS_ABOVE = 12;
  private static final int STAYS_ABOVE = 50;

  private final Receives receives;
  private final Credits credits;
  private final int window;
  private final int fullBytes;
  private final int wideBytes;
  private int pressure;
  private int announced;
  private int wanted;

  // The round that is being judged, which lasts a window of sends.
  private int sends;
  private long startNs;
  private long starvedNs;

  private long idleSinceNs;
  private boolean reading;

  public OwnWindow(Receives receives, Credits credits, Hello own, int sendBytes) {
    this.receives = receives;
    this.credits = credits;
    window = own.window();
    fullBytes = sendBytes / 2;
    wideBytes = own.wideBytes(sendBytes);
  }

  /**
   * After receives were posted. Returns whether the peer must be told of a change.
   *
   * @param behind whether copies of sends wait on the heap, which only the window's budget bounds
   */
  public boolean onReposted(boolean behind) {
    if (!behind) {
      receives.trim();
    }
    if (reading) {
      reading = false;
      idleSinceNs = System.nanoTime();
    }
    credits.onPosted(receives.posted());
    if (receives.wide() == announced) {
      return false;
    }
    announced = receives.wide();
    credits.announce(announced);
    idleSinceNs = startNs = System.nanoTime();
    starvedNs = sends = pressure = 0;
    return true;
  }

  @Override
  public String toString() {
    return "wideReceives=" + Math.min(wanted, announced);
  }

  /** The longest send that the peer may have been promised. */
  int wideBytes() {
    return wideBytes;
  }

  /** Takes a send's header. {@code behind} is whether frames are waiting for this end. */
  void onSend(int word, int length, boolean behind) {
    boolean waited = (word & SendHeader.WAITED) != 0;
    if ((word & SendHeader.GIVES_UP) != 0) {
      receives.giveUp();
      pressure = 0;
    } else if (behind) {
      starvedNs = pressure = 0;
    } else if (announced == 0) {
      pressure += waited ? window : length > fullBytes ? 1 : 0;
      if (pressure >= STEADY * window) {
        pressure = 0;
        want(window + window / 4);
      }
    } else if (length > Frames.MIN_SEND_BYTES) {
      starvedNs += waited && !reading ? System.nanoTime() - idleSinceNs : 0;
      reading = true;
      if (++sends >= Math.min(wanted, announced)) {
        judge();
      }
    }
  }

  private void want(int count) {
    wanted = count;
    receives.limitWide(count);
    if (count > announced) {
      receives.growTo(Math.max(count, 2 * announced), wideBytes);
    }
  }

  private void judge() {
    long nowNs = System.nanoTime();
    long spentNs = nowNs - startNs;
    if (starvedNs * DOUBLES_ABOVE > spentNs) {
      want(2 * sends);
    } else if (starvedNs * GROWS_ABOVE > spentNs) {
      want(sends + sends / 4);
    } else if (starvedNs * STAYS_ABOVE < spentNs) {
      want(Math.max(window / 2 + 2, sends - Math.ceilDiv(sends, 8)));
    }
    startNs = nowNs;
    starvedNs = sends = 0;
  }
}
