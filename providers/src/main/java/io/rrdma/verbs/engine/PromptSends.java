package io.rrdma.verbs.engine;

/** A queue pair that often finishes its sends within the call that posts them. */
public interface PromptSends {
  /**
   * Whether every request that was posted is finished, so that its buffer is free. Its completion
   * may still be in the queue.
   */
  boolean hasFinishedSends();
}
