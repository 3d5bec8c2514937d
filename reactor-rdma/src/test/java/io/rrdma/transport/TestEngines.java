package io.rrdma.transport;

import io.rrdma.verbs.engine.Engine;
import java.util.List;

/** Lets this module's tests put an engine of their own under a transport. */
public final class TestEngines {
  private TestEngines() {}

  public static TransportBuilder use(Engine engine, TransportBuilder builder) {
    return builder.engines(() -> List.of(engine));
  }
}
