package io.rrdma.verbs;

/**
 * What a device's work queues have done and hold.
 *
 * @param directPosts posts of a single request that went straight to the link
 * @param doorbells other posts, of which a whole chain or batch is one
 * @param queueBytes the memory of all work queues, with the pool's
 * @param poolBytes the size of the {@link ContextPool}
 */
public record QueueStatistics(long directPosts, long doorbells, long queueBytes, long poolBytes) {}
