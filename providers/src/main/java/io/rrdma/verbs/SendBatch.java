package io.rrdma.verbs;

/** Requests that are written into the send queue one by one, and posted together. */
public interface SendBatch {
  /** Adds a request, but not its successors. The object may be reused at once. */
  SendBatch add(SendRequest request);

  /**
   * Posts every request, and ends the batch.
   *
   * @throws PostException if any was refused, in which case none is posted
   */
  void complete();

  /** Ends the batch, and posts nothing. */
  void abort();
}
