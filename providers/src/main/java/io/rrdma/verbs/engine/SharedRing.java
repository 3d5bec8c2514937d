package io.rrdma.verbs.engine;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connected queue pair's way into memory that both ends share. A send is written where the peer
 * reads it, so it needs no registered buffer, no posted receive and no copy. For the driver's
 * thread.
 *
 * <p>Each send that arrives has a completion, whose immediate data is its offset in {@link
 * #memory}. When the queue pair fails, one flushed completion follows the last of them.
 */
public interface SharedRing {
  long NO_ROOM = 0;

  /**
   * What a queue pair takes.
   *
   * @param id the id of every completion
   * @param depth how many sends may be unreleased; one more finds no receive
   * @param maxBytes the longest send in either direction
   */
  record Terms(long id, int depth, int maxBytes) {}

  /** A queue pair that may have one. */
  interface Source {
    /** Asks for a ring before connecting. If that is granted, post no receives. */
    boolean shareRing(Terms terms);

    /** Null until the queue pair is connected. */
    @Nullable SharedRing ring();
  }

  /** Holds every claim and every send that arrives. It can be read for as long as it is held. */
  ByteBuffer memory();

  /**
   * The address of room for a send of this length. Fill it and post it without delay: other queue
   * pairs wait for it, and the peer's polls take away the cache lines that are being written.
   *
   * @return {@link #NO_ROOM} if the send must go through the queue pair, to wait or fail in order
   */
  long claim(int length);

  /** Sends the claimed room. It has no completion. */
  void post();

  /** Makes the next send quicker if it is like the last, for a sender that now has time. */
  void expectAnother();

  /** Gives back the oldest {@code count} sends that have arrived. */
  void release(int count);

  /** Further memory that the two ends can share, for what does not fit the ring. */
  SharedFiles files();
}
