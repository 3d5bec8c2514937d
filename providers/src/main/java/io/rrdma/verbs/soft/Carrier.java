package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Something that moves traffic when it is given time, such as a socket or a pair of rings. While it
 * is {@linkplain DeviceScheduler#activate active} every poll of a completion queue polls it.
 * Otherwise it costs nothing, and must activate itself when the selector reports it.
 */
public abstract class Carrier {
  boolean active;
  boolean busy;
  long busyAtNs;
  @Nullable Throwable thrown;

  protected Carrier() {}

  /** Moves a bounded amount of traffic both ways, and returns 0 if there was none. */
  protected abstract int poll();

  /**
   * Arranges for the selector to report input, and room if output waits for it.
   *
   * @return false if there is work already, so that the carrier stays active
   */
  protected abstract boolean leaveToSelector();

  /** Ends what this carries, because {@link #poll} has thrown and may have lost traffic. */
  protected abstract void onThrown(RdmaException cause);
}
