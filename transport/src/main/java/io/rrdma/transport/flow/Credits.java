package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.frame.SendHeader;

/**
 * The receives that the peer has ready for us, and those that we have released and not yet told it
 * of. Every send costs one credit and returns all that are owed.
 */
public final class Credits {
  /** Frames leave this many to empty sends, which so go on while a paused peer keeps the rest. */
  private static final int FOR_EMPTY_SENDS = 2;

  /** What is owed is lost to a long link, so a large window does not wait for half of it. */
  private static final int MOST_OWED = 16;

  /** Which bits of a send's header are credits. */
  private final int creditBits;

  private int window;
  private int widestWindow;

  /** The most that the peer has promised so far. */
  private int peerWindow;

  private int peerWide;

  /** What the headers of this end's sends say beside credits. */
  private int notes;

  private int waitedNote;
  private int available;
  private int released;
  private int withheld;
  private boolean ending;
  private long sends;
  private long receives;

  /** {@code growing} is whether the two ends have {@link Hello#GROWING_WINDOW}. */
  public Credits(int window, int peerWindow, boolean growing) {
    creditBits = growing ? SendHeader.CREDITS : -1;
    this.window = widestWindow = window;
    this.peerWindow = peerWindow;
    available = peerWindow;
  }

  /** How many sends have been made. */
  public long sends() {
    return sends;
  }

  /** How many of the peer's sends have been read. */
  public long receives() {
    return receives;
  }

  public void onReleased(int count) {
    released += count;
  }

  /** Has the next send with frames say that it has waited. */
  public void onStalled() {
    waitedNote = SendHeader.WAITED & ~creditBits;
  }

  /** Whether so much is owed that it is worth a send of its own. One alone would start a rally. */
  public boolean mustReturn() {
    return released - withheld
        >= Math.clamp((window - FOR_EMPTY_SENDS - withheld + 1) / 2, 2, MOST_OWED);
  }

  /** Lets a peer speak again that has spent even its last credits on frames. */
  public void relent() {
    withholdAtMost(window - FOR_EMPTY_SENDS);
  }

  @Override
  public String toString() {
    return "credits=" + available + "/" + peerWindow + " owed=" + released;
  }

  public boolean allowFrames() {
    return available > FOR_EMPTY_SENDS || (ending && allowEmptySend());
  }

  /**
   * Lets frames have the last credits too, so that a paused peer still learns why this end gives
   * up.
   */
  void onEnding() {
    ending = true;
  }

  /** The last credit is kept for a send that returns credits, so that both ends cannot run dry. */
  boolean allowEmptySend() {
    return available > 1 || (available == 1 && released > withheld);
  }

  /** How many sends with frames could leave now. */
  int forFrames() {
    return Math.max(0, available - FOR_EMPTY_SENDS);
  }

  public int spendOnFrames() {
    int header = spend() | waitedNote;
    waitedNote = 0;
    return header;
  }

  /** Pays for a send, and returns its header. */
  int spend() {
    int returned = Math.max(0, released - withheld);
    released -= returned;
    available--;
    sends++;
    return returned | notes;
  }

  /** Takes the header of a send of the peer's. */
  void onReturned(int header) {
    int count = header & creditBits;
    peerWide = SendHeader.wide(header & ~creditBits);
    peerWindow = Math.max(peerWindow, peerWide);
    if (count < 0 || count > peerWindow - available) {
      throw Frames.violation(
          "it returned %d credits when %d were spent".formatted(count, peerWindow - available));
    }
    available += count;
    receives++;
  }

  /** How many wide receives the peer last said that it keeps posted. */
  int peerWide() {
    return peerWide;
  }

  int widestWindow() {
    return widestWindow;
  }

  /** Takes the number of posted receives. Fewer must still leave a paused peer its empty sends. */
  void onPosted(int receives) {
    boolean shrunk = receives < window;
    window = receives;
    widestWindow = Math.max(widestWindow, window);
    if (shrunk) {
      relent();
    }
  }

  /** Has every send say how many wide receives this end keeps posted. */
  void announce(int wide) {
    notes = (notes & SendHeader.GIVES_UP) | SendHeader.ofWide(wide);
  }

  void giveUpWide(boolean wanted) {
    notes = wanted ? notes | SendHeader.GIVES_UP : notes & ~SendHeader.GIVES_UP;
  }

  /** Keeps one credit from the peer, for a send whose frames wait. */
  void withhold() {
    withheld++;
  }

  void withholdAtMost(int count) {
    withheld = Math.min(withheld, count);
  }
}
