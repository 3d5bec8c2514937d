package io.rrdma.transport;

import io.rrdma.verbs.engine.Engine;
import java.util.List;

/** What this module's tests need of the transport's package. */
public final class Internals {
  private Internals() {}

  /** Puts a test's own engine under a transport. */
  public static TransportBuilder use(Engine engine, TransportBuilder builder) {
    return builder.engines(() -> List.of(engine));
  }
}
