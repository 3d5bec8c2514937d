package io.rrdma.transport.loop;

/** Implemented by every connection, for the modules that build on the transport. */
public interface LoopBound {
  Loop loop();

  /** Lets messages exceed the limit by 64 KiB, for the caller's own header. Once established. */
  void allowHeadroom();
}
