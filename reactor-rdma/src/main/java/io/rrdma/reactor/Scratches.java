package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Scratch;
import io.rrdma.transport.loop.Loop;
import java.util.Map;
import java.util.WeakHashMap;

/** Gives all sessions of a loop one scratch buffer, so that an idle connection keeps none. */
final class Scratches {
  private static final Map<Loop, Scratch> BY_LOOP = new WeakHashMap<>();

  private Scratches() {}

  static synchronized Scratch of(Loop loop) {
    return BY_LOOP.computeIfAbsent(loop, _ -> new Scratch());
  }
}
