package io.rrdma.verbs;

/**
 * The queues of a queue pair.
 *
 * @param maxSegments the most segments in one work request
 * @param maxInlineBytes the longest send or write that may be posted inline
 */
public record QueuePairConfig(
    CompletionQueue sendCompletions,
    CompletionQueue receiveCompletions,
    int sendDepth,
    int receiveDepth,
    int maxSegments,
    int maxInlineBytes) {

  /** One completion queue for both sides, one segment a request, and nothing inline. */
  public static QueuePairConfig of(CompletionQueue completions, int sendDepth, int receiveDepth) {
    return new QueuePairConfig(completions, completions, sendDepth, receiveDepth, 1, 0);
  }

  public QueuePairConfig withMaxSegments(int segments) {
    return new QueuePairConfig(
        sendCompletions, receiveCompletions, sendDepth, receiveDepth, segments, maxInlineBytes);
  }

  public QueuePairConfig withMaxInlineBytes(int bytes) {
    return new QueuePairConfig(
        sendCompletions, receiveCompletions, sendDepth, receiveDepth, maxSegments, bytes);
  }
}
