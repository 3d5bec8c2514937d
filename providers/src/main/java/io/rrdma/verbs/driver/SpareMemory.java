package io.rrdma.verbs.driver;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * The direct memory that closed connections have left. Only a collection frees it, so until then it
 * serves the next connections. Any thread may call.
 */
public final class SpareMemory {
  /** How many of a size outlast a collection, so that churn leaves no garbage off the heap. */
  private static final int KEPT = 32;

  private final Map<Long, Deque<Reference<MemorySegment>>> bySize = new HashMap<>();

  /** Takes spare memory, with its old bytes, or else what {@link RawMemory#allocate} gives. */
  public synchronized MemorySegment take(long bytes) {
    for (var spares = spares(bytes); !spares.isEmpty(); ) {
      MemorySegment memory = spares.pop().get();
      if (memory != null) {
        return memory;
      }
    }
    return RawMemory.allocate(bytes);
  }

  /** Keeps memory that no device can reach. */
  public synchronized void give(MemorySegment memory) {
    var spares = spares(memory.byteSize());
    spares.push(spares.size() < KEPT ? new SoftReference<>(memory) : new WeakReference<>(memory));
  }

  private Deque<Reference<MemorySegment>> spares(long bytes) {
    return bySize.computeIfAbsent(bytes, _ -> new ArrayDeque<>());
  }
}
