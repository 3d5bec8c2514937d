package io.rrdma.verbs.soft;

/** The most that a software device allows. */
public final class SoftLimits {
  /** The most reads and atomics that a queue pair issues or serves at once. */
  public static final int MAX_READS = 128;

  /** The longest datagram. */
  public static final int MTU = 4096;

  static final int MAX_QUEUE_PAIRS = 1 << 20;
  static final int MAX_DEPTH = 1 << 15;
  static final int MAX_SEGMENTS = 16;
  static final int MAX_INLINE_BYTES = 1024;
  static final int MAX_MESSAGE_BYTES = 1 << 30;
  static final int MAX_COMPLETIONS = 1 << 22;

  private SoftLimits() {}
}
