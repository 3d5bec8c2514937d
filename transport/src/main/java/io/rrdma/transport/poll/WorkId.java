package io.rrdma.transport.poll;

/**
 * The id of a work request. An error's completion has nothing else to go by, and the generation
 * tells a closed connection's late completions from those of its successor.
 *
 * <pre>
 *   63           32      14     12      0
 *   | generation | index | kind | slot |
 * </pre>
 */
public final class WorkId {
  public static final int RECEIVE = 0;
  public static final int SEND = 1;
  public static final int URGENT = 2;
  public static final int OPERATION = 3;

  private static final int KIND_SHIFT = 12;
  private static final int INDEX_SHIFT = KIND_SHIFT + 2;
  private static final int GENERATION_SHIFT = 32;

  public static final int MAX_SLOTS = 1 << KIND_SHIFT;
  public static final int MAX_CONNECTIONS = 1 << (GENERATION_SHIFT - INDEX_SHIFT);

  private WorkId() {}

  /** The part that all of one connection's ids share. */
  public static long owner(int generation, int index) {
    return (long) generation << GENERATION_SHIFT | (long) index << INDEX_SHIFT;
  }

  public static long of(long owner, int kind, int slot) {
    return owner | (long) kind << KIND_SHIFT | slot;
  }

  public static long ownerOf(long id) {
    return id & -(1L << INDEX_SHIFT);
  }

  public static int index(long id) {
    return (int) id >>> INDEX_SHIFT;
  }

  public static int kind(long id) {
    return ((int) id >>> KIND_SHIFT) & 3;
  }

  public static int slot(long id) {
    return (int) id & (MAX_SLOTS - 1);
  }
}
