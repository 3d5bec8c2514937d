package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;

/**
 * The receives that the peer has ready for us, and those that we have released and not yet told it
 * of. Every send costs one credit and returns all that are owed.
 */
public final class Credits {
  /** Frames leave this many to empty sends, which so go on while a paused peer keeps the rest. */
  private static final int FOR_EMPTY_SENDS = 2;

  private final int window;
  private final int peerWindow;
  private int available;
  private int released;
  private int withheld;
  private boolean ending;
  private long sends;
  private long receives;

  public Credits(int window, int peerWindow) {
    this.window = window;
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

  /** Whether so much is owed that it is worth a send of its own. One alone would start a rally. */
  public boolean mustReturn() {
    return released - withheld >= Math.max(2, (window - FOR_EMPTY_SENDS - withheld + 1) / 2);
  }

  /** Lets a peer speak again that has spent even its last credits on frames. */
  public void relent() {
    withholdAtMost(window - FOR_EMPTY_SENDS);
  }

  @Override
  public String toString() {
    return "credits=" + available + "/" + peerWindow + " owed=" + released;
  }

  boolean allowFrames() {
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

  /** Pays for a send, and returns the credits that it must carry. */
  int spend() {
    int returned = Math.max(0, released - withheld);
    released -= returned;
    available--;
    sends++;
    return returned;
  }

  /** Takes the credits that a send of the peer's carried. */
  void onReturned(int count) {
    if (count < 0 || count > peerWindow - available) {
      throw Frames.violation(
          "it returned %d credits when %d were spent".formatted(count, peerWindow - available));
    }
    available += count;
    receives++;
  }

  /** Keeps one credit from the peer, for a send whose frames wait. */
  void withhold() {
    withheld++;
  }

  void withholdAtMost(int count) {
    withheld = Math.min(withheld, count);
  }
}
