package io.rrdma.transport.loop;

/** Something that batches its output until the loop's turn ends. */
public interface Flushable {
  /**
   * Posts what the turn produced.
   *
   * @return whether that was traffic, and so a reason to keep polling
   */
  boolean flush();
}
