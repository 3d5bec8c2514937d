package io.rrdma.verbs;

/** A right to registered memory. The device may always read it locally. */
public enum MemoryAccess {
  LOCAL_WRITE,
  REMOTE_READ,
  /** Needs {@link #LOCAL_WRITE} as well. */
  REMOTE_WRITE,
  /** Needs {@link #LOCAL_WRITE} as well. */
  REMOTE_ATOMIC,
  /**
   * No right, but a hint for a region: an adapter may place the bytes that arrive for it in any
   * order, also those of different writes, which is much faster on some processors. A completion
   * still means that its data and all earlier data are there. Other devices ignore it.
   */
  RELAXED_ORDERING
}
