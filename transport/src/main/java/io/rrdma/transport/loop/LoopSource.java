package io.rrdma.transport.loop;

/** Implemented by every transport, for the modules that build on it. */
public interface LoopSource {
  /** The caller's own loop if it has one here, or else each loop in turn. Any thread may call. */
  Loop nextLoop();
}
