package io.rrdma.verbs;

/** A right to registered memory. The device may always read it locally. */
public enum MemoryAccess {
  LOCAL_WRITE,
  REMOTE_READ,
  /** Needs {@link #LOCAL_WRITE} as well. */
  REMOTE_WRITE,
  /** Needs {@link #LOCAL_WRITE} as well. */
  REMOTE_ATOMIC
}
