package io.rrdma.verbs.engine;

import org.jspecify.annotations.Nullable;

/**
 * Has a send written straight into a connected queue pair's link, as inline data is written into an
 * adapter's work queue. The send needs no registered buffer, holds no slot, and has no completion.
 * For the device's one thread.
 */
public interface InlineSender {
  /** A queue pair that may have one. */
  interface Source {
    /** Null unless the queue pair is connected, on a link and a device that allow it. */
    @Nullable InlineSender inlineSender();
  }

  long NO_ROOM = 0;

  /**
   * The address of room for a send, which is good until the device is next called. A claim that is
   * never committed has no effect.
   *
   * @return {@link #NO_ROOM} if the send must be posted, so as to wait or to fail in order
   */
  long claim(int length);

  /** Sends what was written at the address that {@link #claim} has just given. */
  void commit();
}
