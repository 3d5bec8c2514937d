package io.rrdma.transport.flow;

import io.rrdma.verbs.RdmaException;

/**
 * The receives that the peer has posted for us, and those that we have reposted and not yet told it
 * of. Every send costs one credit and returns all that are owed.
 */
public final class Credits {
  private final int peerWindow;
  private final int returnAt;
  private int available;
  private int owed;

  public Credits(int window, int peerWindow) {
    this.peerWindow = peerWindow;
    returnAt = (window + 1) / 2;
    available = peerWindow;
  }

  /** The last credit is kept for a send that returns credits, so that both ends cannot run dry. */
  public boolean canSend() {
    return available > 1 || (available == 1 && owed > 0);
  }

  public int owed() {
    return owed;
  }

  /** Pays for a send, and returns the credits that it must carry. */
  public int spend() {
    int returned = owed;
    available--;
    owed = 0;
    return returned;
  }

  /** Takes the credits that a send of the peer's carried. */
  public void onReturned(int count) {
    if (count < 0 || count > peerWindow - available) {
      throw new RdmaException(
          RdmaException.Reason.PROTOCOL_VIOLATION,
          "it returned %d credits when %d were spent".formatted(count, peerWindow - available));
    }
    available += count;
  }

  public void onReposted(int count) {
    owed += count;
  }

  /** Whether so much is owed that it is worth a send of its own. */
  public boolean mustReturn() {
    return owed >= returnAt;
  }

  @Override
  public String toString() {
    return "credits=" + available + "/" + peerWindow + " owed=" + owed;
  }
}
