package io.rrdma.verbs;

/**
 * The settings of dynamic context attachment: a pool from which queue pairs borrow their queues'
 * memory while they have work. A post that the pool has no room for is refused with {@code
 * LIMIT_REACHED}, and can be repeated when other queue pairs have finished.
 *
 * @param unitBytes the step of growth, which is rounded up to pages; 0 turns the pool off
 * @param maxBytes where growth stops, rounded up to units
 * @param minBytes where shrinking stops, rounded up to units
 */
public record ContextPool(long unitBytes, long maxBytes, long minBytes) {
  /** Grows by 16 pages without limit, and never shrinks. */
  public static final ContextPool DEFAULTS =
      new ContextPool(16 * 4096, Long.MAX_VALUE, Long.MAX_VALUE);

  public ContextPool {
    if (unitBytes < 0 || unitBytes > 1 << 30 || maxBytes < 0 || minBytes < 0) {
      throw new IllegalArgumentException(
          "A pool's sizes must not be negative, nor its unit over 1 GiB");
    }
  }
}
