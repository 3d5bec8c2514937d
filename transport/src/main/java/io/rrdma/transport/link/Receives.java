package io.rrdma.transport.link;

import org.agrona.concurrent.UnsafeBuffer;

/** The receives that stand behind the credits which a link gives its peer. */
public abstract sealed class Receives permits OwnReceives, PromisedReceives {
  Receives() {}

  /** How many sends the peer may make, once it has heard of all that were released. */
  public abstract int posted();

  /** How many wide receives are in service. */
  public abstract int wide();

  /** Asks for so many wide receives in all, which come in a later turn or not at all. */
  public abstract void growTo(int count, int bytes);

  /** Keeps at most so many wide ones posted, once sends have used up the others. */
  public abstract void limitWide(int count);

  /** Posts no more wide receives. */
  public abstract void giveUp();

  /** Frees the wide receives if they are given up and used. Nothing may be reading one. */
  public abstract void trim();

  /** How much of the connection's slab the buffers take. */
  abstract int slabBytes();

  /** Takes a completion, and returns the offset of its bytes in {@link #newest}. */
  abstract int onReceived(int slot);

  abstract void onFailed();

  abstract UnsafeBuffer newest();

  /** Fills the window up, and returns how many receives that took. */
  abstract int repost();

  /** Once the connection is broken, whether every send that arrived has been handed over. */
  abstract boolean areOver();
}
