package io.rrdma.verbs.soft;

import io.rrdma.verbs.engine.SharedRing;

/** A shared ring as the core sees it. */
public interface LentRing extends SharedRing {
  /** The queue pair is destroyed: takes back whatever it has not posted or released. */
  void recall();
}
