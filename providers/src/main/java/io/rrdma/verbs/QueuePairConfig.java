package io.rrdma.verbs;

import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The type and the queues of a queue pair.
 *
 * @param maxSegments the most segments in one work request
 * @param maxInlineBytes the longest send or write that may be posted inline. An adapter may grant
 *     less than was asked, or 0: see {@link QueuePair#config}
 * @param sharedReceives the queue that receives are taken from, in place of one's own
 */
public record QueuePairConfig(
    CompletionQueue sendCompletions,
    CompletionQueue receiveCompletions,
    int sendDepth,
    int receiveDepth,
    int maxSegments,
    int maxInlineBytes,
    QueuePair.Type type,
    @Nullable SharedReceiveQueue sharedReceives,
    Set<Feature> features) {

  /** What must be asked for when a queue pair is created. */
  public enum Feature {
    /** Allows {@link QueuePair#startBatch}. */
    SEND_BATCHES,
    /**
     * An {@code RC} or {@code XRC_SEND} queue pair borrows its queues' memory from the device's
     * {@link ContextPool} while it has work. Other types, and those with no pool, get their own.
     */
    POOLED
  }

  public QueuePairConfig {
    features = Set.copyOf(features);
  }

  /** An {@code RC} queue pair with a receive queue of its own. */
  public QueuePairConfig(
      CompletionQueue sendCompletions,
      CompletionQueue receiveCompletions,
      int sendDepth,
      int receiveDepth,
      int maxSegments,
      int maxInlineBytes) {
    this(
        sendCompletions,
        receiveCompletions,
        sendDepth,
        receiveDepth,
        maxSegments,
        maxInlineBytes,
        QueuePair.Type.RC,
        null,
        Set.of());
  }

  /** {@code RC}, one completion queue for both sides, one segment a request, nothing inline. */
  public static QueuePairConfig of(CompletionQueue completions, int sendDepth, int receiveDepth) {
    return new QueuePairConfig(completions, completions, sendDepth, receiveDepth, 1, 0);
  }

  public QueuePairConfig withDepths(int sends, int receives) {
    return withSizes(sends, receives, maxSegments, maxInlineBytes);
  }

  public QueuePairConfig withMaxSegments(int segments) {
    return withSizes(sendDepth, receiveDepth, segments, maxInlineBytes);
  }

  public QueuePairConfig withMaxInlineBytes(int bytes) {
    return withSizes(sendDepth, receiveDepth, maxSegments, bytes);
  }

  public QueuePairConfig withType(QueuePair.Type service) {
    return withService(service, sharedReceives, features);
  }

  /** Takes receives from a shared queue. They still complete on {@link #receiveCompletions}. */
  public QueuePairConfig withSharedReceives(SharedReceiveQueue queue) {
    return withDepths(sendDepth, 0).withService(type, queue, features);
  }

  public QueuePairConfig with(Feature feature) {
    Set<Feature> all = EnumSet.of(feature);
    all.addAll(features);
    return withService(type, sharedReceives, all);
  }

  private QueuePairConfig withSizes(int sends, int receives, int segments, int inline) {
    return new QueuePairConfig(
        sendCompletions,
        receiveCompletions,
        sends,
        receives,
        segments,
        inline,
        type,
        sharedReceives,
        features);
  }

  private QueuePairConfig withService(
      QueuePair.Type service, @Nullable SharedReceiveQueue shared, Set<Feature> all) {
    return new QueuePairConfig(
        sendCompletions,
        receiveCompletions,
        sendDepth,
        receiveDepth,
        maxSegments,
        maxInlineBytes,
        service,
        shared,
        all);
  }
}
