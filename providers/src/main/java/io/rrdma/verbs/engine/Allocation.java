package io.rrdma.verbs.engine;

import java.lang.foreign.MemorySegment;

/** Memory of a shared arena, and the way to give it back. */
public interface Allocation extends AutoCloseable {
  MemorySegment memory();

  /** Frees the memory, which must no longer be registered. */
  @Override
  void close();
}
