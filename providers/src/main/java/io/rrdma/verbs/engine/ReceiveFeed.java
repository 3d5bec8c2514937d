package io.rrdma.verbs.engine;

/**
 * Takes the completions of plain receives as they happen, in place of a completion queue that is
 * empty and not armed. Whatever it takes comes before all that the queue holds later.
 */
public interface ReceiveFeed {
  /** A completion queue that may serve one. */
  interface Source {
    /** For the thread that polls the queue, which may go on keeping every completion. */
    void feed(ReceiveFeed feed);
  }

  /**
   * Takes a successful receive that has no immediate data. It must not call the device.
   *
   * @return false to leave the completion to the queue
   */
  boolean tryAdd(long id, int length);
}
