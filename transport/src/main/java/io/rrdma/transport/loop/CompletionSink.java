package io.rrdma.transport.loop;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;

/** Takes a loop's completions, on the loop's thread. */
public interface CompletionSink {
  /**
   * Handles one completion.
   *
   * @return whether it was traffic, and so a reason to keep polling; a heartbeat is not
   */
  boolean onCompletion(long id, Completion.Status status, int length);

  /** A queue threw when it was polled, and is no longer watched. */
  void onQueueFailed(CompletionQueue queue, Throwable cause);
}
