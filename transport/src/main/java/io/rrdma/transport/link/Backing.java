package io.rrdma.transport.link;

/**
 * The memory that a connection has to itself. Where many connections would lock too much, that of a
 * quiet one is not registered. It can be written all the same, and sent inline.
 */
public interface Backing {
  Slab slab();

  /** Whether the slab is registered. If not, that begins, and a flush follows. */
  boolean isReady();

  /** Notes that a device is given some of this memory, which therefore stays registered. */
  void onUsed();

  /** Called at long intervals, while no device has any of this memory. */
  void onQuiet();
}
