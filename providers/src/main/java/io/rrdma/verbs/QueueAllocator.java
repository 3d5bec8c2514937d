package io.rrdma.verbs;

import java.lang.foreign.MemorySegment;

/** Supplies the memory of a parent domain's queues. It must not call the device. */
public interface QueueAllocator {
  /** One of the three answers to a request for memory. */
  sealed interface Answer {}

  /** Zeroed native memory of a shared arena, which stays mapped until it is freed. */
  record Memory(MemorySegment segment) implements Answer {}

  /** The queue cannot be created. */
  record Failure() implements Answer {}

  /** The device allocates and frees by itself. If it cannot, the queue is not created. */
  record UseDefault() implements Answer {}

  /** Answers for one queue. What {@code resourceType} means is up to the device. */
  Answer allocate(long bytes, long alignment, long resourceType);

  /** Takes back the segment of a {@link Memory}. */
  void free(MemorySegment segment, long resourceType);
}
